//! Bytes in memory or in a file, which several threads can read at once.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use crate::store::Cause;
use crate::store::error::require;

/// A file is read and not mapped, so that going through a large one keeps none of it resident.
pub(super) enum Medium {
    Memory(Vec<u8>),
    File(Arc<File>),
}

impl Medium {
    pub fn window(&self) -> io::Result<MediumSlice<'_>> {
        match self {
            Self::Memory(bytes) => Ok(MediumSlice::from(&bytes[..])),
            Self::File(file) => MediumSlice::of_file(file.clone()),
        }
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Memory(all) => {
                let (start, end) = (offset as usize, offset as usize + bytes.len());
                all.resize(end.max(all.len()), 0);
                all[start..end].copy_from_slice(bytes);
            }
            Self::File(file) => {
                file.seek(SeekFrom::Start(offset))?;
                file.write_all(bytes)?;
            }
        }
        Ok(())
    }

    pub fn truncate(&mut self, length: u64) -> io::Result<()> {
        match self {
            Self::Memory(all) => all.truncate(length as usize),
            Self::File(file) => file.set_len(length)?,
        }
        Ok(())
    }
}

pub(super) fn open_file(path: &Path, writable: bool) -> Result<Arc<File>, Cause> {
    // Opening a pipe would wait for a writer.
    require!(fs::metadata(path)?.is_file(), "it is not a regular file");
    let file = File::options().read(true).write(writable).open(path)?;
    Ok(Arc::new(file))
}

/// A stretch of a medium. No read can leave it.
#[derive(Clone)]
pub(super) struct MediumSlice<'a> {
    source: MediumRef<'a>,
    start: u64,
    length: u64,
}

#[derive(Clone)]
enum MediumRef<'a> {
    Memory(&'a [u8]),
    File(Arc<File>),
}

impl<'a> From<&'a [u8]> for MediumSlice<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self {
            source: MediumRef::Memory(bytes),
            start: 0,
            length: bytes.len() as u64,
        }
    }
}

impl MediumSlice<'_> {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        Ok(Self::of_file(open_file(path, false)?)?)
    }

    fn of_file(file: Arc<File>) -> io::Result<Self> {
        Ok(Self {
            length: file.metadata()?.len(),
            source: MediumRef::File(file),
            start: 0,
        })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn part(&self, offset: u64, length: u64) -> Result<Self, Cause> {
        require!(
            offset <= self.length && length <= self.length - offset,
            "it is cut short or damaged: {length} bytes at offset {offset} run past the end, at {}",
            self.length
        );
        Ok(Self {
            source: self.source.clone(),
            start: self.start + offset,
            length,
        })
    }

    /// All that follows `offset`.
    pub fn after(&self, offset: u64) -> Result<Self, Cause> {
        self.part(offset, self.length.saturating_sub(offset))
    }

    pub fn read_into(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Cause> {
        let start = self.part(offset, bytes.len() as u64)?.start;
        match &self.source {
            MediumRef::Memory(all) => bytes.copy_from_slice(&all[start as usize..][..bytes.len()]),
            MediumRef::File(file) => read_at(file, start, bytes)?,
        }
        Ok(())
    }

    /// Allocates only once the bytes are known to be there.
    pub fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Cause> {
        let part = self.part(offset, length as u64)?;
        let mut bytes = vec![0; length];
        part.read_into(0, &mut bytes)?;
        Ok(bytes)
    }
}

#[cfg(unix)]
fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    // Threads share a file's position.
    static SEEKING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = SEEKING.lock();
    file.seek(SeekFrom::Start(offset))?;
    io::Read::read_exact(&mut file, bytes)
}
