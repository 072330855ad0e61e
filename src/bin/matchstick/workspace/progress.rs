//! What a workspace remembers between commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::course::task::TaskId;
use crate::system::files;

pub const FILE: &str = ".matchstick/progress.toml";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Progress {
    format: u32,
    #[serde(default)]
    pub tasks: BTreeMap<TaskId, Record>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// How many hints have been shown.
    pub hints: usize,
    /// Whether the last check passed.
    pub passed: bool,
    /// The earlier tasks for which the reference stood in at the last check.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub borrowed: BTreeSet<TaskId>,
    /// The fingerprint of the task's files at the last check.
    pub checked: Option<u32>,
    /// Their fingerprint when `new` filled them in, if it did.
    pub given: Option<u32>,
}

impl Progress {
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(FILE);
        if !path.exists() {
            return Ok(Self {
                format: FORMAT,
                tasks: BTreeMap::new(),
            });
        }
        files::read_record(&path, FORMAT, "Delete it, and run `matchstick check --all`")
    }

    /// Changes one task's record on disk, and returns it.
    pub fn update(root: &Path, task: TaskId, change: impl FnOnce(&mut Record)) -> Result<Record> {
        let mut progress = Self::load(root)?;
        change(progress.tasks.entry(task).or_default());
        files::write(&root.join(FILE), toml::to_string(&progress)?)?;
        Ok(progress.tasks[&task].clone())
    }
}
