//! Keeping the handles on one file from spoiling each other's work.
//!
//! Each handle keeps the frame's index in memory, so a change by anyone else leaves it with a wrong
//! one. Writers lock each other out. A reader takes no lock, and nor does Python-Blosc2, so every
//! handle also checks that the file's length and modification time are as it last saw them.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use crate::store::lock::Lock;

pub(super) struct Watch {
    file: Arc<File>,
    /// The length and the time, unless this handle is changing them.
    seen: Option<(u64, SystemTime)>,
    _lock: Option<Lock>,
}

impl Watch {
    /// Begins to watch `file`, from which nothing may have been read yet.
    pub fn new(file: Arc<File>, writable: bool) -> io::Result<Self> {
        let lock = writable.then(|| Lock::new(file.try_clone()?, File::try_lock));
        Ok(Self {
            _lock: lock.transpose()?,
            seen: Some(state(&file)?),
            file,
        })
    }

    pub fn check_unchanged(&self) -> io::Result<()> {
        match self.seen {
            Some(seen) if seen != state(&self.file)? => Err(io::Error::other(
                "another handle or program has changed it since it was opened: open it again",
            )),
            _ => Ok(()),
        }
    }

    /// Comes before any byte is changed.
    pub fn begin_change(&mut self) -> io::Result<()> {
        self.check_unchanged()?;
        self.seen = None;
        Ok(())
    }

    /// Comes once the frame is whole again.
    pub fn end_change(&mut self) -> io::Result<()> {
        // The system's clock for files is too coarse to tell two changes apart. Only the file's
        // owner may set a finer time.
        self.file.set_modified(SystemTime::now()).ok();
        self.seen = Some(state(&self.file)?);
        Ok(())
    }
}

fn state(file: &File) -> io::Result<(u64, SystemTime)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}
