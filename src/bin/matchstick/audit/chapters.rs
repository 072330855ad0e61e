//! Whether each task has its chapter, and whether the book's Rust runs.

use anyhow::{Context, Result, ensure};

use crate::build::scratch::Scratch;
use crate::course::Course;
use crate::course::task::Task;
use crate::system::files::Tree;

/// What is wrong with the chapter of `task`.
pub fn audit(course: &Course, task: &Task) -> Vec<String> {
    let path = task.chapter();
    let Ok(chapter) = course.file(&path) else {
        return vec![format!("{path} is missing")];
    };
    let wanted = [format!("# {task}"), format!("{{{{#task {}}}}}", task.id)];
    let absent = wanted
        .iter()
        .filter(|wanted| !chapter.lines().any(|line| line == *wanted));
    let mut problems: Vec<String> = absent
        .map(|line| format!("{path} needs the line `{line}`"))
        .collect();
    let link = path.replace("book/src/", "(") + ")";
    if !course
        .file("book/src/SUMMARY.md")
        .is_ok_and(|summary| summary.contains(&link))
    {
        problems.push(format!("book/src/SUMMARY.md does not list {path}"));
    }
    problems
}

/// Makes the chapters of `tasks`, or every page, the documentation of modules in `package`.
pub fn add_doctests(
    course: &Course,
    tasks: &[&Task],
    every_page: bool,
    package: &mut Tree,
) -> Result<()> {
    let mut modules = String::new();
    for (path, page) in &course.files {
        let Some(name) = path
            .strip_prefix("book/src/")
            .and_then(|name| name.strip_suffix(".md"))
        else {
            continue;
        };
        if every_page || tasks.iter().any(|task| task.chapter() == *path) {
            let skipped = page
                .lines()
                .any(|line| line.trim_start().starts_with("```") && line.contains("ignore"));
            ensure!(
                !skipped,
                "{path} marks a block `ignore`, but all the book's Rust must compile"
            );
            let name = name.replace(['/', '-'], "_").to_lowercase();
            modules += &format!("#[doc = include_str!(\"{name}.md\")] mod page_{name} {{}}\n");
            package.insert(format!("src/book/{name}.md"), page.clone());
        }
    }
    package.insert("src/book/mod.rs".into(), modules);
    package
        .entry("src/lib.rs".into())
        .or_default()
        .push_str("#[cfg(doctest)] mod book;\n");
    Ok(())
}

/// Runs what [`add_doctests`] added, on the reference, and returns what went wrong.
pub fn run_doctests(scratch: &Scratch) -> Result<Vec<String>> {
    let mut cargo = scratch.cargo(&["test", "--doc", "--quiet", "book::"]);
    let output = cargo
        .env("RUST_BACKTRACE", "0")
        .output()
        .context("cannot run cargo")?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    Ok(match output.status.success() {
        true => Vec::new(),
        false if stdout.trim().is_empty() => vec![stderr.into_owned()],
        false => vec![stdout.into_owned()],
    })
}
