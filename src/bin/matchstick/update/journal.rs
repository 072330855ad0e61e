//! Carrying out a plan so that being killed loses nothing.
//!
//! The backup is made, the merged files go into a folder apart, and then the journal is written. Only
//! then does the workspace change, by a rename for each file. Every step after that can be repeated.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::base::{Base, is_inside};
use super::plan::UpdatePlan;
use super::verdicts::Carried;
use crate::system::backup::{self, Backup};
use crate::system::files::{self, cannot, read_if_there};
use crate::workspace::UPDATE_JOURNAL;

const FOLDER: &str = ".matchstick/update";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct UpdateJournal {
    format: u32,
    pub backup: String,
    /// What to tell the student when it is done.
    pub report: String,
    written: BTreeSet<String>,
    removed: BTreeSet<String>,
    carried: Vec<Carried>,
}

impl UpdateJournal {
    /// Makes the backup, and all that [`finish`](Self::finish) needs.
    pub fn begin(root: &Path, mut plan: UpdatePlan) -> Result<Self> {
        let folder = root.join(FOLDER);
        clear(&folder)?;
        plan.backup.insert("update.diff".into(), plan.diff.into());
        let backup = Backup::make(root, "update", &plan.backup)?.folder;
        for (path, contents) in &plan.written {
            files::write(&folder.join("files").join(path), contents)?;
        }
        plan.base.store(&folder)?;

        let journal = Self {
            format: FORMAT,
            backup,
            report: plan.report,
            written: plan.written.into_keys().collect(),
            removed: plan.removed,
            carried: plan.carried,
        };
        files::write(&root.join(UPDATE_JOURNAL), toml::to_string(&journal)?)?;
        Ok(journal)
    }

    pub fn load(root: &Path) -> Result<Self> {
        let advice = format!("Delete {FOLDER}, and run `matchstick update`");
        let journal: Self = files::read_record(&root.join(UPDATE_JOURNAL), FORMAT, &advice)?;
        let mut paths = journal.written.iter().chain(&journal.removed);
        ensure!(
            is_inside(&journal.backup) && Path::new(&journal.backup).starts_with(backup::FOLDER),
            "the journal names no backup. {advice}"
        );
        ensure!(
            paths.all(|path| is_inside(path)),
            "the journal names a file outside the workspace. {advice}"
        );
        Ok(journal)
    }

    /// A file that was edited since the backup is left for another update to merge.
    pub fn finish(&self, root: &Path) -> Result<()> {
        let backup = Backup {
            root,
            folder: self.backup.clone(),
        };
        let folder = root.join(FOLDER);
        let mut base = Base::load(&folder).with_context(|| {
            format!("{FOLDER} is damaged. Delete it, and run `matchstick update`")
        })?;
        let mut edited = Vec::new();
        for path in self.written.iter().chain(&self.removed) {
            let staged = folder.join("files").join(path);
            let (now, wanted) = (read_if_there(&root.join(path))?, read_if_there(&staged)?);
            let is_done = match wanted {
                _ if now == wanted => true,
                Some(_) => backup.change(path, |file| files::rename(&staged, file))?,
                None if self.removed.contains(path) => backup.change(path, files::remove)?,
                // It was moved into place before the update was cut short.
                None => true,
            };
            if !is_done {
                edited.push(path);
            }
        }
        for path in &self.removed {
            files::remove_empty_folders(root, path);
        }
        if !edited.is_empty() {
            let old = Base::load(&backup.path())
                .map(|old| old.files)
                .unwrap_or_default();
            for path in &edited {
                base.hold_back(path, old.get(*path));
            }
        }
        for carried in &self.carried {
            carried.apply(root)?;
        }
        base.store(root)?;
        files::remove(&root.join(UPDATE_JOURNAL))?;
        clear(&folder)
    }
}

fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| cannot("remove", folder))?;
    }
    Ok(())
}
