//! A student's folder, and where they stand in it.

pub mod hints;
pub mod marker;
pub mod progress;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::marker::Marker;
use self::progress::Progress;
use crate::course::class::COURSE_FILE;
use crate::course::task::Task;
use crate::course::work::{self, Work};
use crate::course::{Course, first_release, moves};
use crate::system::files::{self, PACKAGE, Tree};

/// While this file is there, an update has been begun and not finished.
pub const UPDATE_JOURNAL: &str = ".matchstick/update/journal.toml";

pub struct Workspace<'a> {
    pub root: PathBuf,
    pub course: &'a Course,
    /// The student's package as it was when the command began, with each file in today's place.
    pub files: Tree<Vec<u8>>,
    /// The same package, as it is on disk.
    pub saved: Tree<Vec<u8>>,
    /// The path on disk of each file that is not yet in today's place.
    moved: Tree,
    pub is_up_to_date: bool,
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

/// `course`, as the workspace around the current folder has it. A student can edit that course file,
/// so grading must not come this way.
pub fn with_class(course: Course) -> Result<Course> {
    match Marker::find_root().map(|root| root.join(COURSE_FILE)) {
        Ok(path) if path.exists() => course.for_class(&path),
        _ => Ok(course),
    }
}

impl<'a> Workspace<'a> {
    /// The workspace that the current folder is in. It says on stderr if there is an update.
    pub fn find(course: &'a Course) -> Result<Self> {
        let workspace = Self::open(course, &Marker::find_root()?)?;
        if !workspace.is_up_to_date {
            eprintln!("This workspace is behind the course: run `matchstick update`.");
        }
        Ok(workspace)
    }

    pub fn open(course: &'a Course, root: &Path) -> Result<Self> {
        let is_up_to_date = Marker::read(root)? == Marker::of(course);
        ensure!(
            !root.join(UPDATE_JOURNAL).exists(),
            "an update is not finished, and nothing is lost: run `matchstick update` to finish it"
        );
        let saved = files::read_tree(root, &PACKAGE)?;
        let mut files = saved.clone();
        let moved = match is_up_to_date {
            true => Tree::new(),
            false => moves::follow(&course.files, &mut files),
        };
        if !moved.is_empty() {
            first_release::complete(course, &mut files);
        }
        Ok(Self {
            root: root.to_owned(),
            course,
            files,
            saved,
            moved,
            is_up_to_date,
        })
    }

    /// For a command that builds the student's own tree, or writes in it.
    pub fn in_todays_layout(self) -> Result<Self> {
        ensure!(
            self.moved.is_empty(),
            "the course's files have moved since this workspace was written: run `matchstick update` first"
        );
        Ok(self)
    }

    pub fn manifest(&self) -> Result<toml::Table> {
        let manifest = self.files.get("Cargo.toml");
        let manifest =
            manifest.context("Cargo.toml is missing: `matchstick update` restores it")?;
        toml::from_slice(manifest).context("Cargo.toml is damaged")
    }

    /// Where the course's `file` is on disk, which differs until an older workspace is updated.
    pub fn saved_as<'f>(&'f self, file: &'f str) -> &'f str {
        self.moved.get(file).map_or(file, |old| old)
    }

    /// Fails if something is in the way of the file at `path`, such as a broken link.
    pub fn reach(&self, path: &str) -> Result<()> {
        files::read_if_there(&self.root.join(path)).map(drop)
    }

    /// What to say of `problem`, which is that part of a task's files is gone or cannot be read.
    pub fn remedy(&self, task: &Task, problem: &str) -> String {
        let id = task.id;
        match task.files().try_for_each(|file| self.reach(file)) {
            Ok(()) => {
                format!("{problem}\n`matchstick reset {id}` restores it, and keeps a backup.")
            }
            Err(obstacle) => format!("{obstacle:#}"),
        }
    }

    pub fn work(&self, task: &'a Task) -> Work<'a> {
        let mut work = Work::new(self.course, task, &self.files);
        if !self.is_up_to_date {
            // Verdicts were recorded for the files as they are saved.
            let saved = |file: &str| self.saved.get(self.saved_as(file));
            work.fingerprint = work::fingerprint(task.files().filter_map(saved).map(Vec::as_slice));
        }
        work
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
