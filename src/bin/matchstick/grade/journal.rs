//! The results of a run that has not finished, so that it can go on from where it stopped.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::settings::Settings;
use super::submission::Submission;
use crate::course::Course;
use crate::course::task::Task;
use crate::grade::report::TaskReport;
use crate::system::files;

/// It is part of every entry's name, so an entry in another format is never opened.
const FORMAT: u32 = 1;

/// A file for each submission, named for all that its result depends on.
pub struct Journal {
    dir: PathBuf,
    run: DefaultHasher,
    used: Vec<PathBuf>,
}

impl Journal {
    pub fn new(cache: &Path, course: &Course, tasks: &[&Task], settings: &Settings) -> Self {
        let mut run = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), &course.files, settings).hash(&mut run);
        for task in tasks {
            (task.id.to_string(), task.points).hash(&mut run);
        }
        Self {
            dir: cache.join("journal"),
            run,
            used: Vec::new(),
        }
    }

    fn entry(&self, name: &str, submission: &Submission) -> PathBuf {
        let mut key = self.run.clone();
        (name, submission).hash(&mut key);
        self.dir
            .join(format!("v{FORMAT}-{:016x}.json", key.finish()))
    }

    /// What an earlier run made of this same submission. A damaged entry is as good as none.
    pub fn recall(&mut self, name: &str, submission: &Submission) -> Option<Vec<TaskReport>> {
        let entry = self.entry(name, submission);
        self.used.push(entry.clone());
        serde_json::from_slice(&fs::read(entry).ok()?).ok()
    }

    pub fn record(&self, name: &str, submission: &Submission, tasks: &[TaskReport]) -> Result<()> {
        files::write(&self.entry(name, submission), serde_json::to_vec(tasks)?)
    }

    /// Forgets this run. Others may be unfinished, so their entries stay.
    pub fn finish(self) {
        for entry in self.used {
            // One that stays is still a true result.
            let _ = fs::remove_file(entry);
        }
    }
}
