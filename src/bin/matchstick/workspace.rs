//! A student's folder, and where they stand in it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::files::{self, Tree};
use crate::progress::Progress;
use crate::task::Task;
use crate::work::Work;

/// The file that makes a folder a workspace.
pub const MARKER: &str = "matchstick.toml";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Marker {
    format: u32,
    /// The version of matchstick that wrote the workspace.
    course: String,
}

impl Marker {
    pub fn text() -> Result<String> {
        Ok(toml::to_string(&Self {
            format: FORMAT,
            course: env!("CARGO_PKG_VERSION").into(),
        })?)
    }
}

pub struct Workspace<'a> {
    pub root: PathBuf,
    pub course: &'a Course,
    /// The student's package, as it was when the command began.
    pub files: Tree<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    NotStarted,
    /// Started, and not checked since it last changed.
    Unchecked,
    Failed,
    Passed,
    /// Filled in by `new`, and not changed since.
    Given,
}

impl Standing {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Passed | Self::Given)
    }
}

impl<'a> Workspace<'a> {
    /// The workspace that the current folder is in.
    pub fn find(course: &'a Course) -> Result<Self> {
        let here = std::env::current_dir().context("cannot find the current folder")?;
        let root = here.ancestors().find(|dir| dir.join(MARKER).is_file()).context(
            "this folder is not in a workspace. Go into yours, or make one with `matchstick new DIR`",
        )?;
        let advice = "Copy it from a new workspace";
        files::read_record::<Marker>(&root.join(MARKER), FORMAT, advice)?;
        let package = [
            "Cargo.toml",
            "Cargo.lock",
            "build.rs",
            "src",
            "tests",
            "examples",
            "benches",
        ];
        Ok(Self {
            files: files::read_tree(root, &package)?,
            root: root.to_owned(),
            course,
        })
    }

    pub fn work(&self, task: &'a Task) -> Work<'a> {
        Work::new(self.course, task, &self.files)
    }

    /// Every task, and where the student stands on it.
    pub fn standings(&self) -> Result<Vec<(&'a Task, Standing)>> {
        let progress = Progress::load(&self.root)?;
        let standing = |task: &'a Task| {
            let record = progress.tasks.get(&task.id).copied().unwrap_or_default();
            let (work, passed) = (self.work(task), record.passed);
            let (checked, given) = [record.checked, record.given]
                .map(|then| then == Some(work.fingerprint))
                .into();
            match () {
                () if !work.is_started() => Standing::NotStarted,
                () if checked && !passed => Standing::Failed,
                () if given => Standing::Given,
                () if checked => Standing::Passed,
                () => Standing::Unchecked,
            }
        };
        Ok(self
            .course
            .tasks
            .iter()
            .map(|task| (task, standing(task)))
            .collect())
    }

    /// The task to work on: the first that is begun and not done, or else the one after the last
    /// that is done, or else the first that was skipped. `None` when all are done.
    pub fn next_task(&self) -> Result<Option<&'a Task>> {
        let standings = self.standings()?;
        let first =
            |wanted: fn(Standing) -> bool| standings.iter().find(|(_, standing)| wanted(*standing));
        let last_done = standings
            .iter()
            .rposition(|(_, standing)| standing.is_done());
        let next = first(|standing| matches!(standing, Standing::Unchecked | Standing::Failed))
            .or(last_done.and_then(|last| standings.get(last + 1)))
            .or(first(|standing| !standing.is_done()));
        Ok(next.map(|&(task, _)| task))
    }
}
