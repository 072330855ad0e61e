//! The instructor's own tests. Each file becomes a submodule of its task's tests.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::{Item, ItemFn, ReturnType};

use crate::course::select;
use crate::course::task::Task;
use crate::source::names::used_names;
use crate::system::files::{Tree, cannot};

/// How the names of the submodules begin. A number follows.
const VISIBLE: &str = "class_tests";
const HIDDEN: &str = "hidden_tests";

/// Whether the test with this full name is one that students are not given.
pub fn is_hidden_test(name: &str) -> bool {
    let submodule = name.split("::").nth(1);
    name.matches("::").count() > 1 && submodule.is_some_and(|name| name.starts_with(HIDDEN))
}

/// Whether a message names a file of hidden tests, as the compiler's does when it quotes one.
pub fn quotes_hidden_tests(message: &str) -> bool {
    message.contains(HIDDEN)
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddedTests {
    task: String,
    /// From the course file's folder. Once they are added, it is their path in the course.
    pub file: String,
    #[serde(default)]
    pub hidden: bool,
}

impl AddedTests {
    /// Reads the file from `folder`, and adds it to a course's `files`.
    pub fn add(
        &mut self,
        tasks: &[Task],
        files: &mut Tree,
        folder: &Path,
        number: usize,
    ) -> Result<()> {
        let task = select::task(tasks, &self.task)?;
        ensure!(!task.unassigned, "task {} is not assigned", task.id);
        let path = folder.join(&self.file);
        let text = fs::read_to_string(&path).with_context(|| cannot("read", &path))?;
        let text = isolated(&text).with_context(|| self.file.clone())?;

        let kind = if self.hidden { HIDDEN } else { VISIBLE };
        self.file = format!("tests/course/{}/{kind}{number}.rs", task.test_module());
        let (parent, declaration) = self.declaration();
        *files.entry(parent).or_default() += &declaration;
        files.insert(self.file.clone(), text);
        Ok(())
    }

    /// Undoes [`add`](Self::add), in a copy of the course's files.
    pub fn remove(&self, files: &mut Tree) {
        let (parent, declaration) = self.declaration();
        files.remove(&self.file);
        if let Some(text) = files.get_mut(&parent) {
            *text = text.replace(&declaration, "");
        }
    }

    /// The file that declares the submodule, and the line that does.
    fn declaration(&self) -> (String, String) {
        let path = self.file.trim_end_matches(".rs");
        let (parent, name) = path.rsplit_once('/').unwrap_or_default();
        (format!("{parent}.rs"), format!("\nmod {name};\n"))
    }
}

/// The file, with each test run by `grade`, which guards against hangs, crashes and early exits.
/// Line numbers do not move.
fn isolated(text: &str) -> Result<String> {
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    let file: syn::File = syn::parse_str(&text).or_else(|error| {
        bail!("line {}: {error}", error.span().start().line);
    })?;
    let mut tests = Vec::new();
    find_tests(&file.items, &mut tests)?;
    ensure!(!tests.is_empty(), "it has no #[test]");
    for test in tests.iter().rev() {
        if let Some(body) = bare_body(test)? {
            let cause = "a case that your instructor added is not handled";
            let guarded = format!(
                "{{ crate::support::grade({cause:?}, || {}) }}",
                &text[body.clone()]
            );
            text.replace_range(body, &guarded);
        }
    }
    Ok(text)
}

fn find_tests<'a>(items: &'a [Item], tests: &mut Vec<&'a ItemFn>) -> Result<()> {
    for item in items {
        match item {
            Item::Fn(function) if has_attribute(function, "test") => tests.push(function),
            Item::Mod(module) => {
                let (_, items) = module.content.as_ref().with_context(|| {
                    format!(
                        "`mod {};` is another file: put it in this one",
                        module.ident
                    )
                })?;
                find_tests(items, tests)?;
            }
            Item::Macro(call) => ensure!(
                !call.mac.tokens.to_string().contains("[test]"),
                "a test inside a macro cannot be isolated: write it out, with `for_all` if it needs many inputs"
            ),
            _ => {}
        }
    }
    Ok(())
}

/// Where a test's body is, unless it calls `grade` already.
fn bare_body(test: &ItemFn) -> Result<Option<Range<usize>>> {
    let name = &test.sig.ident;
    for (attribute, advice) in [
        ("should_panic", "call `expect_panic`"),
        ("ignore", "take that off, or take the test out"),
    ] {
        ensure!(
            !has_attribute(test, attribute),
            "`{name}` has #[{attribute}]: {advice}"
        );
    }
    ensure!(
        matches!(test.sig.output, ReturnType::Default),
        "`{name}` returns a value: use `unwrap` in place of `?`"
    );
    let used = used_names(test.block.to_token_stream(), false);
    let is_bare = !used
        .iter()
        .any(|name| name == "grade" || name == "grade_slow");
    Ok(is_bare.then(|| test.block.brace_token.span.join().byte_range()))
}

fn has_attribute(function: &ItemFn, name: &str) -> bool {
    let mut attributes = function.attrs.iter();
    attributes.any(|attribute| attribute.path().is_ident(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bare_test_is_guarded_once_and_keeps_its_line() {
        let text = "\u{feff}// é\r\n#[test]\r\nfn a() { let grade = 1; }\r\nfn helper() {}\r\n\
            mod inner { #[test] fn b() {} }\r\n#[test] fn c() { grade(\"why\", || {}) }\r\n";
        let once = isolated(text).unwrap();
        let guarded = once.lines().map(|line| line.contains("support::grade"));
        assert!(guarded.eq([false, false, true, false, true, false]));
        assert_eq!(isolated(&once).unwrap(), once);
    }

    #[test]
    fn a_test_that_cannot_be_guarded_is_refused() {
        for (text, cause) in [
            ("#[test] #[should_panic] fn a() {}", "expect_panic"),
            ("#[test] #[ignore] fn a() {}", "#[ignore]"),
            ("#[test] fn a() -> R { Ok(()) }", "returns a value"),
            ("proptest! { #[test] fn a(x in 0..1) {} }", "inside a macro"),
            ("mod other;", "another file"),
            ("fn a() {}", "no #[test]"),
            ("\n\nfn a() { let }", "line 3"),
        ] {
            let error = isolated(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
