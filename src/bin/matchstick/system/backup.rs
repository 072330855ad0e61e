//! The one way in which the tool changes a file that is not its own: with a backup of it at hand.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::system::files::{self, Tree, cannot, read_if_there};

pub const FOLDER: &str = ".matchstick/backups";

pub struct Backup<'a> {
    pub root: &'a Path,
    /// Where the copies are, as a path from `root`.
    pub folder: String,
}

impl<'a> Backup<'a> {
    /// Stores `copies` in a new folder, `LABEL-N`, which appears whole or not at all.
    pub fn make(root: &'a Path, label: &str, copies: &Tree<Vec<u8>>) -> Result<Self> {
        let all = root.join(FOLDER);
        let draft = files::make_folder(&all).and_then(|()| Ok(tempfile::tempdir_in(&all)?));
        let draft = draft.with_context(|| cannot("write in", &all))?;
        for (path, contents) in copies {
            files::write(&draft.path().join(path), contents)?;
        }
        let mut number = 0_u64;
        loop {
            number += 1;
            let folder = format!("{FOLDER}/{label}-{number}");
            let place = root.join(&folder);
            if files::is_taken(&place) {
                continue;
            }
            match fs::rename(&draft, &place) {
                Ok(()) => return Ok(Self { root, folder }),
                // Another command has just taken this number.
                Err(_) if files::is_taken(&place) => {}
                Err(error) => return Err(error).with_context(|| cannot("write", &place)),
            }
        }
    }

    pub fn path(&self) -> PathBuf {
        self.root.join(&self.folder)
    }

    /// Lets `change` write or remove the file at `path`, if the file is now just as this backup has
    /// it. Says whether it was.
    pub fn change(&self, path: &str, change: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
        let file = self.root.join(path);
        let is_safe = read_if_there(&file)? == read_if_there(&self.path().join(path))?;
        if is_safe {
            change(&file)?;
        }
        Ok(is_safe)
    }
}

/// Makes the files below `root` hold `wanted`. Returns the backup's folder, if one was needed.
pub fn replace(
    root: &Path,
    label: &str,
    wanted: &Tree<impl AsRef<[u8]>>,
) -> Result<Option<String>> {
    let mut present = Tree::new();
    for path in wanted.keys() {
        present.extend(read_if_there(&root.join(path))?.map(|bytes| (path.clone(), bytes)));
    }
    let mut changes = Vec::from_iter(wanted.iter().map(|(path, new)| (path, new.as_ref())));
    changes.retain(|(path, new)| present.get(*path).is_none_or(|old| old != new));
    let is_needed = changes.iter().any(|(path, _)| present.contains_key(*path));
    let backup = is_needed.then(|| Backup::make(root, label, &present));
    let backup = backup.transpose()?;
    for (path, new) in changes {
        let write = |file: &Path| files::write(file, new);
        let is_written = match &backup {
            Some(backup) if present.contains_key(path) => backup.change(path, write)?,
            _ if root.join(path).exists() => false,
            _ => write(&root.join(path)).map(|()| true)?,
        };
        ensure!(
            is_written,
            "{path} changed just now, so it is left as it is: run this again"
        );
    }
    Ok(backup.map(|backup| backup.folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_the_backup_holds_may_change() {
        let root = tempfile::tempdir().unwrap();
        let copies = ["same", "edited"].map(|name| (name.to_owned(), b"old".to_vec()));
        let backup = Backup::make(root.path(), "test", &copies.into()).unwrap();
        for (name, now, after) in [
            ("same", "old", "new"),
            ("edited", "mine", "mine"),
            ("added", "mine", "mine"),
        ] {
            let file = root.path().join(name);
            fs::write(&file, now).unwrap();
            let changed = backup.change(name, |file| files::write(file, "new"));
            assert_eq!(changed.unwrap(), after == "new");
            assert_eq!(fs::read_to_string(file).unwrap(), after);
        }
    }

    #[test]
    fn backups_made_at_once_each_get_a_folder() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        std::thread::scope(|scope| {
            let make = |byte| Backup::make(root, "test", &[("a".into(), vec![byte])].into());
            let threads = Vec::from_iter((0..16).map(|byte| scope.spawn(move || make(byte))));
            for (byte, thread) in (0_u8..).zip(threads) {
                let backup = thread.join().unwrap().unwrap();
                assert_eq!(fs::read(backup.path().join("a")).unwrap(), [byte]);
            }
        });
    }
}
