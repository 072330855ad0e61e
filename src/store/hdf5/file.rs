//! Opening and creating files, and their groups.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hdf5_metno as h5;

use super::links;
use crate::store::error::{on_file, require};
use crate::store::lock::replace_unless_locked;
use crate::store::{Cause, StoreError};

/// An open HDF5 file. Dropping it closes it.
///
/// A name is a path from the root, such as `run/loss`. It may begin with `/`, which alone is the
/// root. Soft links are followed, and links to other files are not.
#[derive(Debug)]
pub struct File {
    pub(super) path: PathBuf,
    pub(super) root: h5::File,
}

impl From<h5::Error> for Cause {
    fn from(error: h5::Error) -> Self {
        // The innermost frame says what was wrong, and the others only who was asking.
        let stack = error.stack();
        match stack.as_ref().and_then(|frames| frames.last()) {
            Some(frame) => Self::Contents(format!("HDF5 reports: {}", frame.desc())),
            None => Self::contents(error),
        }
    }
}

impl File {
    /// Opens a file to read it.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is not an HDF5 file, or is cut short.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        on_file(path, |path| Self::open_as(path, h5::OpenMode::Read))
    }

    /// Opens a file to change it in place. Each change is passed to the system before it returns.
    ///
    /// Unlike [`create`](Self::create), this is not safe against a crash: HDF5 keeps no journal.
    /// Until this is dropped, a save that would replace the file is refused.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if it cannot be written or is in use.
    pub fn edit(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        on_file(path, |path| Self::open_as(path, h5::OpenMode::ReadWrite))
    }

    fn open_as(path: &Path, mode: h5::OpenMode) -> Result<Self, Cause> {
        // The C library would wait for ever on a pipe, and gives no `ErrorKind`.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file").into());
        }
        let writable = mode == h5::OpenMode::ReadWrite;
        fs::File::options().read(true).write(writable).open(path)?;
        let root = options().open_as(path, mode).map_err(|error| {
            let cause = Cause::from(error);
            Cause::Contents(format!("it cannot be opened as an HDF5 file: {cause}"))
        })?;
        let path = path.to_owned();
        Ok(Self { path, root })
    }

    /// Has `fill` write a new file, which then replaces any at `path`, whole or not at all.
    ///
    /// # Errors
    ///
    /// If the file cannot be written or is being [edited](Self::edit), or `fill` fails.
    pub fn create<T>(
        path: impl AsRef<Path>,
        fill: impl FnOnce(&mut Self) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut failure = None;
        let outcome = on_file(path, |path| {
            replace_unless_locked(path, |partial| {
                // Nobody else knows of it, and a child process could inherit a lock and keep it.
                let root = (options().with_fapl(|access| access.file_locking(false)))
                    .create(partial.path())?;
                let path = path.to_owned();
                let mut file = Self { path, root };
                let result = fill(&mut file).map_err(|error| {
                    failure = Some(error);
                    Cause::contents("it was abandoned")
                })?;
                file.root.flush()?;
                file.root.close()?;
                Ok(result)
            })
        });
        // An error of `fill` may be about another file, so it is passed on as it is.
        failure.map_or(outcome, Err)
    }

    /// Makes the group `name`, and any above it. One that exists is left as it is.
    ///
    /// # Errors
    ///
    /// If a part of the name is something other than a group, or the file cannot be written.
    pub fn create_group(&mut self, name: &str) -> Result<(), StoreError> {
        self.change(name, |root| {
            links::make_groups(root, &links::components(name)?).map(drop)
        })
    }

    /// The names of the links in the group `name`, in order.
    ///
    /// # Errors
    ///
    /// If there is no such group.
    pub fn members(&self, name: &str) -> Result<Vec<String>, StoreError> {
        self.on_object(name, || {
            let group = links::as_group(&links::open(&self.root, name)?)?;
            let mut names = group.member_names()?;
            names.sort();
            Ok(names)
        })
    }

    /// Does `work`, and names the file and the object in any error.
    pub(super) fn on_object<T>(
        &self,
        name: &str,
        work: impl FnOnce() -> Result<T, Cause>,
    ) -> Result<T, StoreError> {
        on_file(&self.path, |_| work().map_err(|cause| cause.in_entry(name)))
    }

    /// The same for work that writes. It flushes, since closing could not report a failure.
    pub(super) fn change<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(&h5::File) -> Result<T, Cause>,
    ) -> Result<T, StoreError> {
        self.on_object(name, || {
            require!(!self.root.is_read_only(), "the file is open only to read");
            let result = work(&self.root)?;
            self.root.flush()?;
            Ok(result)
        })
    }
}

/// New objects get the layout of HDF5 1.8, the first whose headers have checksums.
fn options() -> h5::FileBuilder {
    let mut options = h5::File::with_options();
    options.with_fapl(|access| access.libver_v18());
    options
}
