//! `matchstick reset`.

use anyhow::Result;

use crate::course::starter;
use crate::style::{listed, say};
use crate::system::backup;
use crate::workspace::Workspace;

pub fn reset(workspace: &Workspace, name: &str) -> Result<()> {
    let (root, task) = (&workspace.root, workspace.course.task(name)?);
    let mut originals = starter::package(workspace.course, |task| task.unassigned)?;
    originals.retain(|path, _| task.files().any(|own| own == path));
    let state = if task.unassigned {
        "as it was given"
    } else {
        "blank"
    };
    let differs = |path: &&str| {
        let own = workspace.files.get(*path);
        own.is_none_or(|own| own != originals[*path].as_bytes())
    };
    let changed: Vec<&str> = task.files().filter(differs).collect();
    if changed.is_empty() {
        say!("Task {} is already {state}.", task.id);
        return Ok(());
    }
    let backup = backup::replace(root, &task.id.to_string(), &originals)?;
    say!("Task {} is {state} again: {}.", task.id, listed(changed));
    if let Some(backup) = backup {
        say!("What you had is in {backup}.");
    }
    Ok(())
}
