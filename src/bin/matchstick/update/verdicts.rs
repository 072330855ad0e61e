//! Keeping a task's standing when an update changes its files but not the student's work.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::file::plain;
use crate::course::task::{Task, TaskId};
use crate::course::work::Work;
use crate::source::ParsedFile;
use crate::system::files::Tree;
use crate::workspace::Workspace;
use crate::workspace::progress::Progress;

/// A task's new fingerprint, and what holds for it.
#[derive(Serialize, Deserialize)]
pub struct Carried {
    task: TaskId,
    fingerprint: u32,
    checked: bool,
    given: bool,
}

impl Carried {
    pub fn apply(&self, root: &Path) -> Result<()> {
        Progress::update(root, self.task, |record| {
            record.checked = self.checked.then_some(self.fingerprint).or(record.checked);
            record.given = self.given.then_some(self.fingerprint).or(record.given);
        })?;
        Ok(())
    }
}

/// Whether `task` came filled in, and is still as it came.
pub fn is_given(workspace: &Workspace, progress: &Progress, task: &Task) -> bool {
    let given = progress.tasks.get(&task.id).and_then(|record| record.given);
    given.is_some_and(|given| given == workspace.work(task).fingerprint)
}

/// The standings that still hold when the workspace's files become `after`.
pub fn carry(workspace: &Workspace, progress: &Progress, after: &Tree<Vec<u8>>) -> Vec<Carried> {
    let (course, before) = (workspace.course, &workspace.files);
    let carry = |task: &Task| {
        let record = progress.tasks.get(&task.id).cloned().unwrap_or_default();
        let (old, new) = (
            workspace.work(task).fingerprint,
            Work::new(course, task, after).fingerprint,
        );
        let is_same_work =
            || bodies(task, before).is_some_and(|it| Some(it) == bodies(task, after));
        let is_reference = new == Work::new(course, task, &course.files).fingerprint;
        let carried = Carried {
            task: task.id,
            fingerprint: new,
            checked: record.checked == Some(old) && is_same_work(),
            given: match record.given == Some(old) {
                true => is_reference || is_same_work(),
                false => task.unassigned && is_reference,
            },
        };
        (old != new && (carried.checked || carried.given)).then_some(carried)
    };
    course.tasks.iter().filter_map(carry).collect()
}

/// The types and the code of each of a task's holes, if they are all there.
fn bodies(task: &Task, files: &Tree<Vec<u8>>) -> Option<Vec<(String, String)>> {
    let mut bodies = Vec::new();
    for holes in &task.holes {
        let source = ParsedFile::read(&holes.file, &plain(files.get(&holes.file)?)?).ok()?;
        for name in &holes.functions {
            let function = source.function(name).ok()?;
            bodies.push((function.types.clone(), function.code.clone()));
        }
    }
    Some(bodies)
}
