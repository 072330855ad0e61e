//! Carrying out a plan so that being killed loses nothing.
//!
//! The backup and the merged files are made in a folder apart, and then the journal is written. Only
//! then does the workspace change, by a rename for each file. Every step after that can be repeated.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Base;
use super::base::is_inside;
use super::plan::Plan;
use super::verdicts::Carried;
use crate::files::{self, cannot, read_if_there};
use crate::workspace::next_backup;

const FOLDER: &str = ".matchstick/update";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    format: u32,
    pub backup: String,
    /// What to tell the student when it is done.
    pub report: String,
    written: BTreeSet<String>,
    removed: BTreeSet<String>,
    carried: Vec<Carried>,
}

fn path(root: &Path) -> PathBuf {
    root.join(FOLDER).join("journal.toml")
}

/// Whether an update was begun and not finished.
pub fn is_pending(root: &Path) -> bool {
    path(root).exists()
}

impl Journal {
    /// Makes the backup, and all that [`finish`](Self::finish) needs.
    pub fn begin(root: &Path, plan: Plan) -> Result<Self> {
        let folder = root.join(FOLDER);
        clear(&folder)?;
        for (path, contents) in &plan.backup {
            files::write(&folder.join("backup").join(path), contents)?;
        }
        files::write(&folder.join("backup/update.diff"), &plan.diff)?;
        for (path, contents) in &plan.written {
            files::write(&folder.join("files").join(path), contents)?;
        }
        plan.base.store(&folder)?;

        let backup = next_backup(root, "update")?;
        rename(&folder.join("backup"), &root.join(&backup))?;
        let journal = Self {
            format: FORMAT,
            backup,
            report: plan.report,
            written: plan.written.into_keys().collect(),
            removed: plan.removed,
            carried: plan.carried,
        };
        files::write(&path(root), toml::to_string(&journal)?)?;
        Ok(journal)
    }

    pub fn load(root: &Path) -> Result<Self> {
        let advice = format!("Delete {FOLDER}, and run `matchstick update`");
        let journal: Self = files::read_record(&path(root), FORMAT, &advice)?;
        let mut paths = journal.written.iter().chain(&journal.removed);
        ensure!(
            paths.all(|path| is_inside(path)),
            "the journal names a file outside the workspace. {advice}"
        );
        Ok(journal)
    }

    /// A file that was edited since the backup is left for another update to merge.
    pub fn finish(&self, root: &Path) -> Result<()> {
        let (folder, backup) = (root.join(FOLDER), root.join(&self.backup));
        let mut base = Base::load(&folder).with_context(|| {
            format!("{FOLDER} is damaged. Delete it, and run `matchstick update`")
        })?;
        let mut edited = Vec::new();
        for path in self.written.iter().chain(&self.removed) {
            let (staged, target) = (folder.join("files").join(path), root.join(path));
            let is_removal = self.removed.contains(path);
            if !(if is_removal { &target } else { &staged }).exists() {
                continue;
            } else if read_if_there(&target)? != read_if_there(&backup.join(path))? {
                edited.push(path);
            } else if is_removal {
                fs::remove_file(&target).with_context(|| cannot("remove", &target))?;
            } else {
                rename(&staged, &target)?;
            }
        }
        if !edited.is_empty() {
            let old = Base::load(&backup).map(|old| old.files).unwrap_or_default();
            for path in &edited {
                base.hold_back(path, old.get(*path));
            }
        }
        for carried in &self.carried {
            carried.apply(root)?;
        }
        base.store(root)?;
        fs::remove_file(path(root)).with_context(|| cannot("remove", &path(root)))?;
        clear(&folder)
    }
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))
        .and_then(|()| fs::rename(from, to))
        .with_context(|| cannot("write", to))
}

fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| cannot("remove", folder))?;
    }
    Ok(())
}
