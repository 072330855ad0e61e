//! Reading and writing trees of files.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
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

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| cannot("read", path))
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
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    attempt().with_context(|| cannot("write", path))
}

pub fn cannot(action: &str, path: &Path) -> String {
    format!("cannot {action} {}", path.display())
}
