//! Noticing when a student saves their code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use notify::{Config, RecommendedWatcher, RecursiveMode, Watcher};

use crate::system::files::{self, PACKAGE, cannot};

/// An editor saves in several steps, which all fall within this.
pub const SETTLING: Duration = Duration::from_millis(150);

/// While this lives, a workspace is watched.
pub struct Saves {
    root: PathBuf,
    watcher: RecommendedWatcher,
    watched: Vec<PathBuf>,
    places: Arc<Mutex<Vec<Place>>>,
}

/// A file or folder as the workspace names it, and as events do, which is with no link in the path.
struct Place {
    named: PathBuf,
    real: PathBuf,
}

impl Saves {
    /// Calls `saved` from another thread, with the files that changed.
    pub fn watch(root: &Path, saved: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<Self> {
        let places = Arc::new(Mutex::new(Vec::<Place>::new()));
        let (top, known) = (root.to_owned(), Arc::clone(&places));
        let hear = move |event: notify::Result<notify::Event>| {
            let mut paths = match event {
                Ok(event) if event.kind.is_access() => return,
                Ok(event) if !event.need_rescan() => names(&known.lock().unwrap(), &event.paths),
                // Events were lost, so any file may have changed.
                _ => vec![top.join("src")],
            };
            paths.retain(|path| is_code(&top, path));
            if !paths.is_empty() {
                saved(paths);
            }
        };
        let watcher = RecommendedWatcher::new(hear, Config::default().with_follow_symlinks(false));
        let mut saves = Self {
            root: root.to_owned(),
            watcher: watcher.with_context(|| cannot("watch", root))?,
            watched: Vec::new(),
            places,
        };
        saves.renew()?;
        Ok(saves)
    }

    /// A watch ends with its folder, which git may replace, and a link may have changed. So call
    /// this after each save.
    pub fn renew(&mut self) -> Result<()> {
        let starts = PACKAGE.map(|start| self.root.join(start));
        let entries = starts
            .iter()
            .flat_map(|start| files::walk(start, |it| !files::is_data_set(it)));
        let tops = entries
            .flatten()
            .filter(|it| it.depth() == 0 || it.path_is_symlink());
        let tops = tops.map(|entry| entry.into_path());
        let place = |named: PathBuf| {
            let real = named.canonicalize().ok()?;
            Some(Place { named, real })
        };
        let places = Vec::from_iter(tops.chain([self.root.clone()]).filter_map(place));

        // A watch on a file would end when an editor saves by renaming.
        let mut folders = BTreeMap::new();
        for Place { named, real } in &places {
            let folder = real.parent().filter(|_| real.is_file()).unwrap_or(real);
            *folders.entry(folder.to_owned()).or_insert(false) |=
                real.is_dir() && *named != self.root;
        }
        *self.places.lock().unwrap() = places;
        for folder in self.watched.drain(..) {
            let _ = self.watcher.unwatch(&folder);
        }
        for (folder, is_whole) in folders {
            let mode = match is_whole {
                true => RecursiveMode::Recursive,
                false => RecursiveMode::NonRecursive,
            };
            let watched = self.watcher.watch(&folder, mode);
            watched.with_context(|| cannot("watch", &folder))?;
            self.watched.push(folder);
        }
        Ok(())
    }
}

/// Every name that the workspace has for any of `paths`.
fn names(places: &[Place], paths: &[PathBuf]) -> Vec<PathBuf> {
    let name = |place: &Place, path: &Path| {
        let rest = path.strip_prefix(&place.real).ok()?;
        Some(place.named.iter().chain(rest).collect())
    };
    let names = |place| paths.iter().filter_map(move |path| name(place, path));
    places.iter().flat_map(names).collect()
}

/// Whether a change to `path` can change a build. Editors' swap and backup files cannot.
fn is_code(root: &Path, path: &Path) -> bool {
    let path_in_root = path.strip_prefix(root).unwrap_or(path);
    let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
    let in_folder = PACKAGE.iter().any(|it| path_in_root.starts_with(it));
    let ending = path.extension().and_then(|ending| ending.to_str());
    !path_in_root.iter().any(is_hidden)
        && (matches!(ending, Some("rs" | "wgsl" | "toml")) || (in_folder && path.is_dir()))
}
