//! Noticing when a student saves their code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::files::cannot;

const FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];
/// An editor saves in several steps, which all fall within this.
pub const SETTLING: Duration = Duration::from_millis(150);

/// While this lives, a workspace is watched.
pub struct Saves {
    root: PathBuf,
    watcher: RecommendedWatcher,
}

impl Saves {
    /// Calls `saved` from another thread, with the files that changed.
    pub fn watch(root: &Path, saved: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<Self> {
        let top = root.to_owned();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let paths = match event {
                Ok(event) if event.kind.is_access() => return,
                Ok(event) if !event.need_rescan() => event.paths,
                // Events were lost, so any file may have changed.
                _ => vec![top.join("src")],
            };
            let paths: Vec<PathBuf> = paths.into_iter().filter(|it| is_code(&top, it)).collect();
            if !paths.is_empty() {
                saved(paths);
            }
        });
        let mut watcher = watcher.with_context(|| cannot("watch", root))?;
        let top_only = watcher.watch(root, RecursiveMode::NonRecursive);
        top_only.with_context(|| cannot("watch", root))?;
        let root = root.to_owned();
        let mut saves = Self { root, watcher };
        saves.renew()?;
        Ok(saves)
    }

    /// A watch ends with its folder, which git may replace, so call this after each save.
    pub fn renew(&mut self) -> Result<()> {
        for folder in FOLDERS.map(|folder| self.root.join(folder)) {
            let _ = self.watcher.unwatch(&folder);
            if folder.is_dir() {
                let watched = self.watcher.watch(&folder, RecursiveMode::Recursive);
                watched.with_context(|| cannot("watch", &folder))?;
            }
        }
        Ok(())
    }
}

/// Whether a change to `path` can change a build. Editors' swap and backup files cannot.
fn is_code(root: &Path, path: &Path) -> bool {
    let path_in_root = path.strip_prefix(root).unwrap_or(path);
    let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
    let in_folder = FOLDERS.iter().any(|it| path_in_root.starts_with(it));
    let ending = path.extension().and_then(|ending| ending.to_str());
    !path_in_root.iter().any(is_hidden)
        && (matches!(ending, Some("rs" | "wgsl" | "toml")) || (in_folder && path.is_dir()))
}
