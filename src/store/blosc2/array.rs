//! The array itself: opening one, and what it can tell of itself.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::config::{Config, invalid};
use super::description::ArrayDescription;
use super::frame::Frame;
use super::layout::ChunkLayout;
use super::medium::Medium;
use crate::store::chunks::{ChunkError, Partition};
use crate::store::error::on_file;
use crate::store::{Cause, StoreError};
use crate::tensor_ops::DType;

/// A chunked, compressed array, in memory or in a file. Threads can share one to read it.
///
/// It is a [source](crate::store::chunks::ChunkSource) and a
/// [sink](crate::store::chunks::ChunkSink) for expressions. An error names its file, if it has one.
pub struct Array {
    pub(super) description: ArrayDescription,
    pub(super) layout: ChunkLayout,
    pub(super) contents: Contents,
    pub(super) config: Config,
    pub(super) path: Option<PathBuf>,
    pub(super) chunks_read: AtomicU64,
    pub(super) blocks_read: AtomicU64,
}

pub(super) enum Contents {
    /// The elements, in row-major order.
    Plain(Vec<u8>),
    /// Each compressed chunk, or nothing for one of zeros.
    Sparse(Vec<Vec<u8>>),
    Frame(Frame),
}

impl Array {
    pub(super) fn new(
        description: ArrayDescription,
        contents: Contents,
        path: Option<&Path>,
    ) -> Result<Self, Cause> {
        Ok(Self {
            layout: ChunkLayout::new(&description)?,
            description,
            contents,
            config: Config::current(),
            path: path.map(Path::to_owned),
            chunks_read: AtomicU64::new(0),
            blocks_read: AtomicU64::new(0),
        })
    }

    /// Opens a `.b2nd` file, or the folder of a sparse one, for reading. No chunk is read yet.
    ///
    /// If the file is then written in place, reads fail until it is opened again.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is damaged, or holds a type that a tensor cannot.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        on_file(path, |path| Self::at(path, false))
    }

    /// Opens it for [writing](Self::write) too. Until this is dropped, any other writer is refused,
    /// in this process or another, and so is a save that would replace the file.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), or if it cannot be written or has a writer already.
    pub fn open_mut(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        on_file(path, |path| Self::at(path, true))
    }

    fn at(path: &Path, writable: bool) -> Result<Self, Cause> {
        let (frame, description) = Frame::open(path, writable)?;
        Self::new(description, Contents::Frame(frame), Some(path))
    }

    /// The array in the bytes of a `.b2nd` file, such as Python's `to_cframe` gives.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn from_frame(bytes: Vec<u8>) -> Result<Self, ChunkError> {
        let (frame, description) =
            Frame::read(Medium::Memory(bytes), None, true).map_err(invalid)?;
        Self::new(description, Contents::Frame(frame), None).map_err(invalid)
    }

    /// The bytes of a `.b2nd` file, if this is a frame in memory.
    pub fn as_frame(&self) -> Option<&[u8]> {
        match &self.contents {
            Contents::Frame(Frame {
                medium: Medium::Memory(bytes),
                ..
            }) => Some(bytes),
            _ => None,
        }
    }

    /// Its shape as a tensor, so a complex array's ends in 2.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The type of the tensors that it gives. f16 widens to f32, and every integer but u8 to i64.
    pub fn dtype(&self) -> DType {
        self.layout.dtype()
    }

    /// The shapes of its chunks and blocks, unless it is a plain buffer.
    pub fn partition(&self) -> Option<Partition> {
        (!matches!(self.contents, Contents::Plain(_))).then(|| Partition {
            chunk_shape: self.layout.chunk_shape.clone(),
            block_shape: self.layout.block_shape.clone(),
        })
    }

    /// The settings that were current when it was made or opened.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// How many bytes its elements take as they are stored.
    pub fn stored_bytes(&self) -> u64 {
        match &self.contents {
            Contents::Plain(bytes) => bytes.len() as u64,
            Contents::Sparse(chunks) => chunks.iter().map(|chunk| chunk.len() as u64).sum(),
            Contents::Frame(frame) => frame.stored_bytes(),
        }
    }

    /// How many times it has gone to a chunk, to decompress some of it.
    pub fn chunks_read(&self) -> u64 {
        self.chunks_read.load(Ordering::Relaxed)
    }

    /// How many blocks it has taken from those chunks.
    pub fn blocks_read(&self) -> u64 {
        self.blocks_read.load(Ordering::Relaxed)
    }

    pub(super) fn blame(&self, cause: Cause) -> ChunkError {
        blame(self.path.as_deref(), cause)
    }
}

/// An error that names the file, if there is one.
pub(super) fn blame(path: Option<&Path>, cause: Cause) -> ChunkError {
    match path.map(Path::to_owned) {
        Some(path) => StoreError { path, cause }.into(),
        None => invalid(cause),
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array")
            .field("shape", &self.shape())
            .field("stored_type", &self.layout.stored_type())
            .field("partition", &self.partition())
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
