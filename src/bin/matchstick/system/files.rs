//! Reading and writing trees of files. A link stands for what it leads to, and stays a link.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use walkdir::{DirEntry, WalkDir};

/// Files by their paths from some root, with `/` between the parts.
pub type Tree<Contents = String> = BTreeMap<String, Contents>;

/// What of a folder cargo builds.
pub const PACKAGE: [&str; 8] = [
    "Cargo.toml",
    "Cargo.lock",
    "build.rs",
    "src",
    "given",
    "tests",
    "examples",
    "benches",
];

/// What is at or below `start`, and is `wanted`. Hidden files are left out, and so are links that
/// lead nowhere or back to a folder above them.
pub fn walk(
    start: &Path,
    mut wanted: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let walk = WalkDir::new(start).follow_links(true).into_iter();
    let walk = walk.filter_entry(move |entry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        (entry.depth() == 0 || !is_hidden) && wanted(entry) && !leads_back(entry)
    });
    let is_broken_link = |error: &walkdir::Error| error.path().is_some_and(Path::is_symlink);
    let entries = start.exists().then_some(walk).into_iter().flatten();
    entries.filter(move |entry| !entry.as_ref().is_err_and(is_broken_link))
}

/// walkdir finds only the loops that stay below the start of its walk.
fn leads_back(entry: &DirEntry) -> bool {
    let mut above = entry.path().ancestors().skip(1).flat_map(fs::canonicalize);
    let holds_itself = |real| above.any(|folder| folder.starts_with(&real));
    entry.path_is_symlink() && fs::canonicalize(entry.path()).is_ok_and(holds_itself)
}

/// Whether `entry` links to a data set: much to read, and no code.
pub fn is_data_set(entry: &DirEntry) -> bool {
    const MOST_BYTES: u64 = 16 << 20;
    let size = |file: DirEntry| match file.path().extension().and_then(|it| it.to_str()) {
        Some("rs" | "wgsl") => None,
        _ => Some(file.metadata().map_or(0, |it| it.len())),
    };
    let sizes = || walk(entry.path(), |_| true).flatten().map(size);
    entry.path_is_symlink() && sizes().sum::<Option<u64>>() > Some(MOST_BYTES)
}

/// What a [`Tree`] of the files in `root` calls the one at `path`.
pub fn name(root: &Path, path: &Path) -> Result<String> {
    let name = path.strip_prefix(root)?.to_string_lossy();
    Ok(name.replace('\\', "/"))
}

/// The files that [`walk`] finds from each of `entries` in `root`, but for linked data sets.
pub fn read_tree(root: &Path, entries: &[&str]) -> Result<Tree<Vec<u8>>> {
    let mut tree = Tree::new();
    for start in entries {
        for entry in walk(&root.join(start), |entry| !is_data_set(entry)) {
            let path = entry?.into_path();
            if path.is_file() {
                let contents = fs::read(&path).with_context(|| cannot("read", &path))?;
                tree.insert(name(root, &path)?, contents);
            }
        }
    }
    Ok(tree)
}

/// A file's contents, or `None` if there is no such file and nothing is in the way of one.
pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    let attempt = || {
        let real = resolve(path)?;
        if !real.exists() {
            return Ok(None);
        }
        ensure!(real.is_file(), "it is a folder or a device: move it away");
        Ok(Some(fs::read(real)?))
    };
    attempt().with_context(|| cannot("read", path))
}

/// Whether anything has this name, be it only a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Where `path` leads, or will once it is written. A link to a missing folder is an error: that may
/// be on a disk that is not plugged in.
fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let error = match fs::canonicalize(&path) {
        Ok(real) => return Ok(real),
        Err(error) => error,
    };
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(error.into());
    };
    let real_folder = resolve(folder)?;
    let is_missing = error.kind() == ErrorKind::NotFound;
    if let Ok(target) = fs::read_link(&path).map(|target| real_folder.join(target)) {
        if is_missing && target.parent().is_some_and(Path::is_dir) {
            return resolve(&target);
        }
        bail!(broken_link(&path));
    }
    if real_folder.is_file() {
        bail!(
            "{} is a file, where a folder must be: move it away",
            folder.display()
        );
    }
    ensure!(folder.exists() || !folder.is_symlink(), broken_link(folder));
    ensure!(is_missing, error);
    Ok(real_folder.join(name))
}

fn broken_link(path: &Path) -> String {
    let target = fs::read_link(path).unwrap_or_default();
    let (path, target) = (path.display(), target.display());
    format!("the link {path} cannot be followed to {target}: mend it or remove it")
}

/// A file's text, without a byte-order mark. The error is worded to follow the file's name.
pub fn text(contents: &[u8]) -> Result<&str> {
    let text = str::from_utf8(contents).ok();
    let text = text.context("is not saved as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// Reads one of the tool's own TOML files, which must be in the given `format`.
pub fn read_record<T: DeserializeOwned>(path: &Path, format: u32, advice: &str) -> Result<T> {
    let (text, name) = (
        fs::read_to_string(path).with_context(|| cannot("read", path))?,
        path.display(),
    );
    let damaged = || format!("{name} is damaged. {advice}");
    let table: toml::Table = text.parse().with_context(damaged)?;
    // The format is looked at first, since a newer file may have any other fields.
    let found = table
        .get("format")
        .and_then(toml::Value::as_integer)
        .with_context(damaged)?;
    ensure!(
        found <= format.into(),
        "{name} was written by a newer matchstick: install that"
    );
    table.try_into().with_context(damaged)
}

/// Makes a folder and any above it.
pub fn make_folder(path: &Path) -> Result<()> {
    ensure!(path.exists() || !path.is_symlink(), broken_link(path));
    Ok(fs::create_dir_all(resolve(path)?)?)
}

/// Writes a file and any folders above it. If this is cut short, the old file stays whole.
///
/// This is for the tool's own files. Anyone else's go through [`crate::system::backup`].
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || -> Result<()> {
        let (real, folder) = make_room(path)?;
        // Opening the file ourselves gives it the usual permissions, and not private ones.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(contents.as_ref())?;
        // On Windows, `persist` fails for a long path, or while a program is reading the old file.
        Ok(take_place(&file.into_temp_path(), &real)?)
    };
    attempt().with_context(|| cannot("write", path))
}

/// As [`write`], by moving the file `from`, so that being cut short leaves no temporary file.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let attempt = || -> Result<()> {
        match take_place(from, &make_room(to)?.0) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                write(to, fs::read(from)?)?;
                remove(from)
            }
            other => Ok(other?),
        }
    };
    attempt().with_context(|| cannot("write", to))
}

/// Of a link, this removes only the link.
pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| cannot("remove", path))
}

/// Removes each folder above `path`, and below `root`, that is empty.
pub fn remove_empty_folders(root: &Path, path: &str) {
    for (end, _) in path.rmatch_indices('/') {
        // This fails for a folder that holds anything, and for a link.
        let _ = fs::remove_dir(root.join(&path[..end]));
    }
}

/// Where the file at `path` really goes, and that place's folder, which this makes.
fn make_room(path: &Path) -> Result<(PathBuf, PathBuf)> {
    let real = resolve(path)?;
    let folder = real.parent().context("it is a folder")?.to_owned();
    fs::create_dir_all(&folder)?;
    Ok((real, folder))
}

fn take_place(new: &Path, old: &Path) -> std::io::Result<()> {
    if let Ok(old) = fs::metadata(old) {
        // Some file systems have no permissions to set.
        let _ = fs::set_permissions(new, old.permissions());
    }
    fs::rename(new, old)
}

pub fn cannot(action: &str, path: &Path) -> String {
    format!("cannot {action} {}", path.display())
}
