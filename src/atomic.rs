//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Has `write` fill a new file beside `path`, and then renames it to `path`.
///
/// A file that is already there passes on its permissions, and a link to one stays a link.
pub(crate) fn replace_file<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<(), E>,
) -> Result<(), E> {
    replace_with(path, |file| {
        let mut writer = BufWriter::new(file.as_file());
        write(&mut writer)?;
        Ok(writer.flush()?)
    })
}

/// Like [`replace_file`], for a writer that may open the new file by its path.
pub(crate) fn replace_with<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&NamedTempFile) -> Result<T, E>,
) -> Result<T, E> {
    let (path, permissions) = match fs::metadata(path) {
        // A rename asks nothing of the old file, and would as soon replace a device.
        Ok(old) if !old.is_file() => {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file").into());
        }
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only").into());
        }
        Ok(old) => (fs::canonicalize(path)?, Some(old.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => return Err(error.into()),
    };
    // Made as any file is, since a temporary one is private to its owner.
    let create = |path: &Path| {
        File::create_new(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist"),
            _ => error,
        })
    };
    let file = tempfile::Builder::new()
        .prefix("matchstick-")
        .suffix(".partial")
        .make_in(path.parent().unwrap_or(Path::new(".")), create)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    let result = write(&file)?;
    // Otherwise a power cut could leave the new name on a file that never reached the disk.
    file.as_file().sync_all()?;
    // On Windows, `persist` fails for a long path, or while a program is reading the old file.
    fs::rename(file.into_temp_path(), path)?;
    Ok(result)
}
