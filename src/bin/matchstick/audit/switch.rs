//! One build that holds every version of every hole.
//!
//! Each hole's body becomes a `match` on a number, which the running program reads from its
//! environment. So the hundreds of combinations that the audit tries cost one compilation. For a
//! WGSL file, the `match` takes the place of its `include_str!`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::attempts::Attempt;
use crate::course::Course;
use crate::files::Tree;
use crate::scratch::Diagnostic;
use crate::starter;
use crate::task::{Holes, Task, TaskId};

pub const VARIABLE: &str = "MATCHSTICK_VERSIONS";

/// Marks the start of each version, so that a compile error can be traced to its file.
const ORIGIN: &str = "// Taken from ";

const READER: &str = r#"
fn audit_version(hole: usize) -> usize {
    static VERSIONS: std::sync::LazyLock<Vec<usize>> = std::sync::LazyLock::new(|| {
        let list = std::env::var("MATCHSTICK_VERSIONS").unwrap_or_default();
        list.split_whitespace().map(|version| version.parse().unwrap()).collect()
    });
    VERSIONS.get(hole).copied().unwrap_or(0)
}
"#;

#[derive(Clone, Copy)]
pub enum Version {
    Reference,
    Blank,
    /// One of the task's attempts, by its place in their list. Holes that it lacks get the reference.
    Attempt(usize),
}

pub struct Switch<'a> {
    pub course: &'a Course,
    attempts: BTreeMap<TaskId, Vec<Attempt>>,
}

impl<'a> Switch<'a> {
    pub fn new(course: &'a Course) -> Result<Self> {
        let attempts = course
            .tasks
            .iter()
            .map(|task| Ok((task.id, Attempt::all(course, task)?)));
        Ok(Self {
            course,
            attempts: attempts.collect::<Result<_>>()?,
        })
    }

    pub fn attempts(&self, task: &Task) -> &[Attempt] {
        &self.attempts[&task.id]
    }

    fn holes(&self) -> impl Iterator<Item = (&Task, &str)> {
        self.course
            .tasks
            .iter()
            .flat_map(|task| task.functions().map(move |name| (task, name)))
    }

    /// The number by which the running program knows a hole.
    fn number(&self, task: &Task, hole: &str) -> Option<usize> {
        self.holes()
            .position(|(owner, name)| owner.id == task.id && name == hole)
    }

    /// The value of [`VARIABLE`] that gives each hole the version that `choose` picks for it.
    pub fn setting(&self, choose: impl Fn(&Task, &str) -> Version) -> String {
        let number = |(task, name)| match choose(task, name) {
            Version::Reference => "0 ".to_owned(),
            Version::Blank => "1 ".to_owned(),
            Version::Attempt(place) => format!("{} ", place + 2),
        };
        self.holes().map(number).collect()
    }

    /// The package, with the switch in every hole.
    pub fn package(&self) -> Result<Tree> {
        let mut package = starter::package(self.course, |_| true)?;
        for task in &self.course.tasks {
            for Holes { file, .. } in task.holes.iter().filter(|holes| !holes.is_kernel()) {
                let source = self.course.reference(file);
                let switched = source.splice(|function| {
                    let hole = self.number(task, &function.name)?;
                    let mut body = format!(
                        "{{ match crate::audit_version({hole}) {{\n1 => {},\n",
                        task.placeholder()
                    );
                    for (place, attempt) in self.attempts(task).iter().enumerate() {
                        if let Ok(version) = attempt.source.function(&function.name) {
                            let code = &attempt.source.text[version.body.clone()];
                            body += &format!("{ORIGIN}{}\n{} => {code}\n", attempt.path, place + 2);
                        }
                    }
                    Some(
                        body + &format!(
                            "{ORIGIN}{file}\n_ => {}\n}} }}",
                            &source.text[function.body.clone()]
                        ),
                    )
                });
                package.insert(file.to_owned(), switched);
            }
        }
        for task in &self.course.tasks {
            for holes in task.holes.iter().filter(|holes| holes.is_kernel()) {
                replace_include(&mut package, &holes.file, &self.kernel_switch(task, holes))?;
            }
        }
        package
            .entry("src/lib.rs".into())
            .or_default()
            .push_str(READER);
        Ok(package)
    }

    /// An expression for the text of whichever version of a kernel is chosen.
    fn kernel_switch(&self, task: &Task, holes: &Holes) -> String {
        let (name, reference) = (&holes.functions[0], self.course.reference(&holes.file));
        let hole = self.number(task, name).expect("it is the task's own");
        let mut arms = format!("1 => {:?}, ", starter::blank(self.course, task, holes));
        for (place, attempt) in self.attempts(task).iter().enumerate() {
            if attempt.source.function(name).is_ok() {
                // Its header would put the promised message within reach of a report.
                let body = &attempt.source.text[attempt.source.functions[0].body.clone()];
                let text = reference.splice(|_| Some(body.into()));
                arms += &format!("{} => {text:?}, ", place + 2);
            }
        }
        let reference = &reference.text;
        format!("(match crate::audit_version({hole}) {{ {arms}_ => {reference:?} }})")
    }
}

/// Puts `expression` wherever a Rust file in a folder above `file` includes that.
fn replace_include(package: &mut Tree, file: &str, expression: &str) -> Result<()> {
    let mut found = false;
    for (path, text) in package.iter_mut().filter(|(path, _)| path.ends_with(".rs")) {
        let folder = path.trim_end_matches(|c| c != '/');
        if let Some(relative) = file.strip_prefix(folder) {
            let include = format!("include_str!({relative:?})");
            found |= text.contains(&include);
            *text = text.replace(&include, expression);
        }
    }
    ensure!(found, "no Rust file has an `include_str!` of {file}");
    Ok(())
}

/// A compile error in `package`, after the name of the file that its code came from.
pub fn explain(package: &Tree, error: &Diagnostic) -> String {
    let origin = error.place().and_then(|(file, line)| {
        package
            .get(&file)?
            .lines()
            .take(line)
            .filter_map(|line| line.strip_prefix(ORIGIN))
            .last()
    });
    origin
        .map(|path| format!("in {path}:\n"))
        .unwrap_or_default()
        + &error.rendered
}
