//! A student's folder, and where they stand in it.

pub mod marker;
pub mod progress;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::marker::Marker;
use self::progress::Progress;
use crate::course::Course;
use crate::course::task::Task;
use crate::course::work::Work;
use crate::system::files::{self, PACKAGE, Tree};
use crate::update::journal;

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
    /// Passed, with the reference standing in for some of the earlier code that it needs.
    PassedBorrowing,
    /// Filled in by `new`, and not changed since.
    Given,
}

impl Standing {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Passed | Self::PassedBorrowing | Self::Given)
    }
}

impl<'a> Workspace<'a> {
    /// The workspace that the current folder is in. It says on stderr if there is an update.
    pub fn find(course: &'a Course) -> Result<Self> {
        let workspace = Self::open(course, &Marker::find_root()?)?;
        if !workspace.is_up_to_date()? {
            eprintln!("This workspace is behind the course: run `matchstick update`.");
        }
        Ok(workspace)
    }

    pub fn is_up_to_date(&self) -> Result<bool> {
        Ok(Marker::read(&self.root)? == Marker::of(self.course))
    }

    pub fn open(course: &'a Course, root: &Path) -> Result<Self> {
        Marker::read(root)?;
        ensure!(
            !journal::is_pending(root),
            "an update is not finished, and nothing is lost: run `matchstick update` to finish it"
        );
        Ok(Self {
            files: files::read_tree(root, &PACKAGE)?,
            root: root.to_owned(),
            course,
        })
    }

    pub fn manifest(&self) -> Result<toml::Table> {
        let manifest = self.files.get("Cargo.toml");
        let manifest =
            manifest.context("Cargo.toml is missing: `matchstick update` restores it")?;
        toml::from_slice(manifest).context("Cargo.toml is damaged")
    }

    /// Fails if something is in the way of the file at `path`, such as a broken link.
    pub fn reach(&self, path: &str) -> Result<()> {
        files::read_if_there(&self.root.join(path)).map(drop)
    }

    pub fn work(&self, task: &'a Task) -> Work<'a> {
        Work::new(self.course, task, &self.files)
    }

    /// Every task, and where the student stands on it.
    pub fn standings(&self) -> Result<Vec<(&'a Task, Standing)>> {
        let progress = Progress::load(&self.root)?;
        let standing = |task: &'a Task| {
            let record = progress.tasks.get(&task.id).cloned().unwrap_or_default();
            let (work, passed) = (self.work(task), record.passed);
            let (checked, given) = [record.checked, record.given]
                .map(|then| then == Some(work.fingerprint))
                .into();
            match () {
                () if !work.is_started() => Standing::NotStarted,
                () if checked && !passed => Standing::Failed,
                () if given => Standing::Given,
                () if checked && record.borrowed.is_empty() => Standing::Passed,
                () if checked => Standing::PassedBorrowing,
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
        let mut standings = self.standings()?;
        standings.retain(|(task, _)| !task.unassigned);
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
