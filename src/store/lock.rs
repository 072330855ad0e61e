//! One writer at a time, for the files that are changed in place.
//!
//! A writer holds the system's exclusive lock on its file, as HDF5's library does. A save holds a
//! shared one on the file that it replaces, or a writer would go on with a file that has no name.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::atomic::replace_with;

/// A lock on a file, until it is dropped.
pub(super) struct Lock(File);

impl Lock {
    /// Takes the lock with [`File::try_lock`] or [`File::try_lock_shared`].
    pub fn new(file: File, lock: fn(&File) -> Result<(), TryLockError>) -> io::Result<Self> {
        match lock(&file) {
            Err(TryLockError::WouldBlock) => Err(io::Error::new(
                ErrorKind::ResourceBusy,
                "it is open for writing, in this program or another: close that handle first",
            )),
            // Some clusters' file systems have no locks, and must still be usable.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self(file)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is starting has a copy of the handle.
        self.0.unlock().ok();
    }
}

/// Like [`replace_with`], unless a writer has the old file open.
pub(super) fn replace_unless_locked<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&NamedTempFile) -> Result<T, E>,
) -> Result<T, E> {
    let lock_old = || {
        // Opening a pipe would wait.
        let old = path.is_file().then(|| File::open(path).ok());
        let lock = |file| Lock::new(file, File::try_lock_shared);
        let lock = old.flatten().map(lock).transpose();
        // Windows replaces an open file only on some file systems, so there the lock is just tried.
        lock.map(|lock| lock.filter(|_| cfg!(unix)))
    };
    let _before = lock_old()?;
    // Another file may come to the path while this one is written.
    replace_with(path, |new| Ok((write(new)?, lock_old()?))).map(|(result, _after)| result)
}
