//! Reading and writing trees of files.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

/// Files by their paths from some root, with `/` between the parts.
pub type Tree<Contents = String> = BTreeMap<String, Contents>;

/// The files at or below each of `entries` that exists in `root`, leaving out hidden ones.
pub fn read_tree(root: &Path, entries: &[&str]) -> Result<Tree<Vec<u8>>> {
    let mut tree = Tree::new();
    for start in entries
        .iter()
        .map(|entry| root.join(entry))
        .filter(|start| start.exists())
    {
        let walk = WalkDir::new(start).into_iter();
        for entry in
            walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let path = entry?.into_path();
            if path.is_file() {
                let name = path
                    .strip_prefix(root)?
                    .to_string_lossy()
                    .replace('\\', "/");
                tree.insert(
                    name,
                    fs::read(&path).with_context(|| cannot("read", &path))?,
                );
            }
        }
    }
    Ok(tree)
}

/// A file's contents, or `None` if there is no such file.
pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| cannot("read", path)),
    }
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

/// Writes a file and any folders above it. If this is cut short, the old file stays whole.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Opening the file ourselves gives it the usual permissions, and not private ones.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(contents.as_ref())?;
        // On Windows, `persist` fails for a long path, or while a program is reading the old file.
        fs::rename(file.into_temp_path(), path)
    };
    attempt().with_context(|| cannot("write", path))
}

pub fn cannot(action: &str, path: &Path) -> String {
    format!("cannot {action} {}", path.display())
}
