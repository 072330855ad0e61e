//! `matchstick run`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::files::cannot;
use crate::scratch::{Scratch, summary};
use crate::style::{bad, indented, listed};
use crate::workspace::Workspace;

/// Runs an example, and ends as it does. Only the example writes to stdout.
pub fn run(workspace: &Workspace, project: &str, args: &[OsString]) -> Result<ExitCode> {
    let projects: BTreeSet<&str> = workspace
        .files
        .keys()
        .filter_map(|path| project_name(path))
        .collect();
    ensure!(
        projects.contains(project),
        "there is no project {project:?}: choose from {}",
        listed(&projects)
    );

    let (mut package, mut borrowed) = (workspace.files.clone(), Vec::new());
    for task in &workspace.course.tasks {
        let work = workspace.work(task);
        if !work.unwritten().is_empty() {
            work.borrow_into(&mut package);
            borrowed.push(task.id);
        }
    }
    let scratch = Scratch::open(&workspace.root, "run")?;
    scratch.fill(&package)?;
    let build = scratch.build(&["--example", project])?;
    drop(scratch);
    if !build.errors.is_empty() {
        anstream::eprintln!(
            "{}\n\n{}",
            bad("The workspace does not compile."),
            indented(&summary(&build.errors))
        );
        return Ok(ExitCode::FAILURE);
    }
    if !borrowed.is_empty() {
        eprintln!(
            "What you have not written of {} is borrowed from the reference.",
            listed(borrowed)
        );
    }
    let program = build.program.context("cargo built no program")?;
    let status = Command::new(&program)
        .args(args)
        .status()
        .with_context(|| cannot("run", &program))?;
    Ok(status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from))
}

/// The example whose main file is at `path`, by cargo's rule.
fn project_name(path: &str) -> Option<&str> {
    let rest = path.strip_prefix("examples/")?;
    rest.strip_suffix("/main.rs")
        .or(rest.strip_suffix(".rs"))
        .filter(|name| !name.contains('/'))
}
