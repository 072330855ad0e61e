//! Writing a zip file that the user has named.

use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{System, ZipWriter};

use crate::system::backup;
use crate::system::files::Tree;

/// Returns a line to print after the news, which is empty unless another file had that name.
pub fn write(
    path: &Path,
    command: &str,
    files: &Tree<impl AsRef<[u8]>>,
    is_program: impl Fn(&str) -> bool,
) -> Result<String> {
    ensure!(
        path.extension().is_some_and(|end| end == "zip"),
        "{} must end in .zip",
        path.display()
    );
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    // The modes count only in a zip file that says it was made on Unix.
    let options = SimpleFileOptions::default().system(System::Unix);
    for (name, contents) in files {
        let mode = if is_program(name) { 0o755 } else { 0o644 };
        zip.start_file(name, options.unix_permissions(mode))?;
        zip.write_all(contents.as_ref())?;
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = path.file_name().and_then(|name| name.to_str());
    let name = name.with_context(|| format!("the name {} is not UTF-8", path.display()))?;
    let zip = Tree::from([(name.into(), zip.finish()?.into_inner())]);
    let backup = backup::replace(folder, command, &zip)?.map(|it| folder.join(it));
    Ok(backup.map_or(String::new(), |it| {
        format!("\nThe file that was there is in {}.", it.display())
    }))
}
