//! The hints that a student has asked for, at a terminal or in the lab.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::progress::Progress;
use crate::course::Course;
use crate::course::task::Task;

#[derive(Serialize)]
pub struct Hints {
    pub shown: Vec<String>,
    /// How many the task has.
    pub count: usize,
    /// What to say after them, once there are no more.
    pub ending: Option<String>,
}

impl Hints {
    /// Those that the workspace at `root` has been shown.
    pub fn so_far(course: &Course, root: &Path, task: &Task) -> Result<Self> {
        let (id, count) = (task.id, task.hints.len());
        let seen = Progress::load(root)?
            .tasks
            .get(&id)
            .map_or(0, |it| it.hints);
        let ending = match course.may_solve(task) {
            Ok(()) => format!(
                "That was the last. `matchstick solution {id}` prints the reference solution."
            ),
            Err(_) => "That was the last.".into(),
        };
        let shown = task.hints.iter().take(seen);
        Ok(Self {
            shown: shown.map(|hint| textwrap::dedent(hint)).collect(),
            count,
            ending: (seen >= count).then_some(ending),
        })
    }

    /// Those and the next, which is recorded as shown.
    pub fn one_more(course: &Course, root: &Path, task: &Task) -> Result<Self> {
        Progress::update(root, task.id, |record| {
            record.hints = record.hints.min(task.hints.len() - 1) + 1
        })?;
        Self::so_far(course, root, task)
    }
}
