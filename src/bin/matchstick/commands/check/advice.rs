//! What a student's own folder adds to a fault: things that a task is not built with, and where to look.

use std::process::Command;

use crate::build::stages;
use crate::course::task::Task;
use crate::system::{files, machine};
use crate::verdict::additions::Additions;
use crate::verdict::fault::{Cause, Fault};
use crate::workspace::Workspace;

const MOST_PLACES: usize = 3;

/// The fault's detail, and a paragraph on each thing in the workspace that may explain it.
pub fn explain(workspace: &Workspace, additions: &Additions, task: &Task, fault: &Fault) -> String {
    let paragraphs = match fault.cause {
        Cause::Unreadable => vec![unreadable(workspace, task, fault)],
        _ => vec![
            fault.detail.trim_end().into(),
            new_dependencies(workspace, fault).join("\n"),
            edits(workspace, additions),
            prints(workspace, task, fault).join("\n"),
        ],
    };
    Vec::from_iter(paragraphs.into_iter().filter(|text| !text.is_empty())).join("\n\n")
}

fn unreadable(workspace: &Workspace, task: &Task, fault: &Fault) -> String {
    let detail = &fault.detail;
    let file = task.files().find(|file| detail.starts_with(file));
    let file = file.filter(|_| detail.contains("does not parse"));
    let errors = file.and_then(|file| syntax_errors(workspace, file));
    errors.unwrap_or_else(|| workspace.remedy(task, detail))
}

/// The compiler explains a file that does not parse far better than the tool can.
fn syntax_errors(workspace: &Workspace, file: &str) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    let text = files::text(workspace.files.get(file)?).ok()?;
    // It is parsed, and then left out, so the rest of the library is not missed.
    files::write(&folder.path().join(file), format!("#![cfg(any())]{text}")).ok()?;
    let mut rustc = Command::new(machine::program("RUSTC", "rustc"));
    rustc.args(["--edition=2024", "--emit=metadata", "--crate-type=lib"]);
    let output = rustc.args(["--color=always", file]).current_dir(&folder);
    let output = output.output().ok().filter(|it| !it.status.success())?;
    let errors = String::from_utf8_lossy(&output.stderr).replace("#![cfg(any())]", "");
    Some(errors)
}

fn new_dependencies(workspace: &Workspace, fault: &Fault) -> Vec<String> {
    let names = |manifest: &[u8]| stages::dependencies(manifest).unwrap_or_default();
    let given = names(workspace.course.files[stages::MANIFEST].as_bytes());
    let mut added = names(workspace.files.get("Cargo.toml").map_or(&[], Vec::as_slice));
    added.retain(|name| {
        !given.contains(name) && (fault.detail).contains(&format!("`{}`", name.replace('-', "_")))
    });
    let advise = |name: String| {
        format!(
            "You added `{name}` to Cargo.toml, but a task is checked and graded with the course's \
             dependencies alone.\nRewrite the lines above without it."
        )
    };
    added.into_iter().map(advise).collect()
}

fn edits(workspace: &Workspace, additions: &Additions) -> String {
    // In an older workspace, the differences are the course's own.
    if additions.edits.is_empty() || !workspace.is_up_to_date {
        return String::new();
    }
    let mut text = "A task is checked and graded with the given code as it came, \
        so these changes of yours are left out:\n"
        .to_owned();
    for edit in &additions.edits {
        text += &format!("  {edit}\n");
    }
    text + "If your solution needs one, undo it, and put what you need in a helper of your own."
}

/// The lines that print, if the test says that printing is what took its time.
fn prints(workspace: &Workspace, task: &Task, fault: &Fault) -> Vec<String> {
    if !fault.detail.contains("in which your code printed") {
        return Vec::new();
    }
    let earlier = workspace.course.prerequisites(task);
    let tasks = workspace.course.tasks.iter();
    let tasks = tasks.filter(|other| other.id == task.id || earlier.contains(&other.id));
    let mut places = Vec::new();
    for file in tasks.flat_map(Task::files) {
        let text = String::from_utf8_lossy(workspace.files.get(file).map_or(&[], Vec::as_slice));
        for (number, line) in (1..).zip(text.lines()) {
            let code = line.split("//").next().unwrap_or_default();
            if ["print!", "println!", "dbg!"]
                .iter()
                .any(|it| code.contains(it))
            {
                places.push(format!("{file}:{number} prints: {}", line.trim()));
            }
        }
    }
    places.truncate(MOST_PLACES);
    places
}

/// Each `FILE:LINE` in `detail` that is in one of the workspace's files.
pub fn places<'a>(workspace: &Workspace, detail: &'a str) -> Vec<(&'a str, usize)> {
    let place = |word: &'a str| {
        let word = &word[word.find("src/").or(word.find("given/"))?..];
        let mut parts = word.split(':');
        let (file, line) = (parts.next()?, parts.next()?.parse().ok()?);
        workspace.files.contains_key(file).then_some((file, line))
    };
    detail.split_whitespace().filter_map(place).collect()
}
