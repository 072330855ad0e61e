//! `matchstick run`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::build::assembly::Assembly;
use crate::build::scratch::{Scratch, example_name};
use crate::build::switch;
use crate::style::{bad, indented, listed};
use crate::system::files::cannot;
use crate::workspace::Workspace;

/// Runs an example, and ends as it does. Only the example writes to stdout.
pub fn run(
    workspace: &Workspace,
    project: &str,
    borrow: &[String],
    args: &[OsString],
) -> Result<ExitCode> {
    let projects: BTreeSet<&str> = workspace
        .files
        .keys()
        .filter_map(|path| example_name(path))
        .filter(|&name| name != "lab")
        .collect();
    ensure!(
        project != "lab",
        "the lab has a command of its own: `matchstick lab`"
    );
    ensure!(
        projects.contains(project),
        "there is no project {project:?}: choose from {}{}",
        listed(&projects),
        crate::course::suggest::name(project, projects.iter().copied())
    );

    let mut assembly = Assembly::new(workspace, workspace.course.select_all(borrow)?)?;
    let setting = switch::setting(workspace.course, |hole| assembly.lend(hole));
    let mut features = required_features(workspace.manifest()?, project)?;
    features.retain(|feature| feature != "projects");
    features.extend(features_asked_for(args).map(String::from));
    let features = Vec::from_iter(BTreeSet::from_iter(features)).join(",");
    if !features.is_empty() {
        eprintln!(
            "{project} needs the feature {features}, which takes some minutes to build the first time."
        );
    }
    let scratch = Scratch::open(&workspace.root, "run")?;
    let target = [
        "--example",
        project,
        &format!("--features=projects,{features}"),
    ];
    let built = assembly.build(&scratch, workspace.files.clone(), &target, Some(&setting))?;
    // A project that ran on the reference unasked would seem to show that the student's code works.
    let mut set_aside = assembly.set_aside.iter();
    let broken = set_aside
        .find(|(id, _)| !assembly.borrowed.contains(id) && assembly.work(**id).is_started());
    let program = match (built, broken) {
        (Ok(program), None) => program,
        (Err(errors), _) => return Ok(does_not_compile(&errors)),
        (_, Some((id, fault))) => {
            let code = does_not_compile(&fault.detail);
            eprintln!("\nTo run without your task {id}: matchstick run --borrow {id} {project}");
            return Ok(code);
        }
    };
    let tasks = workspace.course.tasks.iter().map(|task| task.id);
    let unwritten =
        listed(tasks.filter(|id| assembly.is_lent(*id) && !assembly.borrowed.contains(id)));
    if !unwritten.is_empty() {
        eprintln!("What you have not written of {unwritten} is borrowed from the reference.");
    }
    if !borrow.is_empty() {
        eprintln!(
            "As you asked, {} is borrowed from the reference.",
            listed(&assembly.borrowed)
        );
    }
    // A copy runs, so that another `run` can build meanwhile.
    let folder = tempfile::tempdir_in(scratch.workroom())?;
    let program = scratch.keep(&program, folder.path())?;
    let running = Command::new(&program).args(args).spawn();
    drop(scratch);
    let status = running.and_then(|mut running| running.wait());
    let status = status.with_context(|| cannot("run", &program))?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    if code.is_none() {
        eprintln!("{project} was stopped ({status}).");
    }
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

fn does_not_compile(errors: &str) -> ExitCode {
    anstream::eprintln!(
        "{}\n\n{}",
        bad("The workspace does not compile."),
        indented(errors)
    );
    ExitCode::FAILURE
}

/// The features that a device or a file among `args` needs, or the launcher that started the tool.
fn features_asked_for(args: &[OsString]) -> impl Iterator<Item = &'static str> {
    let gpu = args.iter().any(|arg| arg == "--device=gpu")
        || args.windows(2).any(|pair| pair == ["--device", "gpu"]);
    let formats = args.iter().filter_map(|arg| {
        match Path::new(arg).extension()?.to_ascii_lowercase().to_str()? {
            "h5" | "hdf5" => Some("hdf5"),
            "b2nd" => Some("blosc2"),
            _ => None,
        }
    });
    let marks = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"];
    let mpi = marks.iter().any(|name| std::env::var_os(name).is_some());
    formats
        .chain(gpu.then_some("gpu"))
        .chain(mpi.then_some("mpi"))
}

/// The features without which cargo will not build `project`.
fn required_features(manifest: toml::Table, project: &str) -> Result<Vec<String>> {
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
    let manifest: Manifest = manifest.try_into().context("Cargo.toml is damaged")?;
    let examples = manifest.example.into_iter();
    let named = examples.filter(|example| example.name == project);
    Ok(named.flat_map(|example| example.features).collect())
}
