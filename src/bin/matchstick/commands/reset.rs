//! `matchstick reset`.

use anyhow::Result;

use crate::files;
use crate::starter;
use crate::style::{listed, say};
use crate::workspace::{Workspace, next_backup};

pub fn reset(workspace: &Workspace, name: &str) -> Result<()> {
    let (root, task) = (&workspace.root, workspace.course.task(name)?);
    let originals = starter::package(workspace.course, |task| task.unassigned)?;
    let state = if task.unassigned {
        "as it was given"
    } else {
        "blank"
    };
    let changed: Vec<_> = task
        .files()
        .map(|path| (path, &originals[path]))
        .filter(|(path, original)| {
            workspace
                .files
                .get(*path)
                .is_none_or(|own| own != original.as_bytes())
        })
        .collect();
    if changed.is_empty() {
        say!("Task {} is already {state}.", task.id);
        return Ok(());
    }
    let backup = next_backup(root, task.id)?;
    // Every backup is written before any file is touched.
    for path in task.files() {
        if let Some(own) = workspace.files.get(path) {
            files::write(&root.join(&backup).join(path), own)?;
        }
    }
    for (path, original) in &changed {
        files::write(&root.join(path), original)?;
    }
    say!(
        "Task {} is {state} again: {}.",
        task.id,
        listed(changed.iter().map(|(path, _)| path))
    );
    if root.join(&backup).exists() {
        say!("What you had is in {backup}.");
    }
    Ok(())
}
