//! `matchstick run`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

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
    let mut features = required_features(&package["Cargo.toml"], project)?;
    features.extend(asks_for_the_gpu(args).then(|| "gpu".into()));
    let features = features.join(",");
    if !features.is_empty() {
        eprintln!(
            "{project} needs the feature {features}, which takes some minutes to build the first time."
        );
    }
    let build = scratch.build(&["--example", project, "--features", &features])?;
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

fn asks_for_the_gpu(args: &[OsString]) -> bool {
    args.iter().any(|arg| arg == "--device=gpu")
        || args.windows(2).any(|pair| pair == ["--device", "gpu"])
}

/// The features without which cargo will not build `project`.
fn required_features(manifest: impl AsRef<[u8]>, project: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(default)]
        example: Vec<Example>,
    }
    #[derive(Deserialize)]
    struct Example {
        name: String,
        #[serde(default, rename = "required-features")]
        features: Vec<String>,
    }
    let manifest: Manifest =
        toml::from_slice(manifest.as_ref()).context("Cargo.toml is damaged")?;
    let examples = manifest.example.into_iter();
    let named = examples.filter(|example| example.name == project);
    Ok(named.flat_map(|example| example.features).collect())
}

/// The example whose main file is at `path`, by cargo's rule.
fn project_name(path: &str) -> Option<&str> {
    let rest = path.strip_prefix("examples/")?;
    rest.strip_suffix("/main.rs")
        .or(rest.strip_suffix(".rs"))
        .filter(|name| !name.contains('/'))
}
