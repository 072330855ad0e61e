//! Where chunks come from, and where they go.

use std::ops::Range;

use super::ChunkError;
use crate::tensor_ops::DType;

/// An array that can be read a piece at a time, by several threads at once.
pub trait ChunkSource: Sync {
    /// The shape of the whole array.
    fn shape(&self) -> &[usize];

    /// The type of its elements.
    fn dtype(&self) -> DType;

    /// The shape of its chunks. Reading a whole one wastes no work.
    fn chunk_shape(&self) -> Vec<usize>;

    /// The shape of the blocks that tile each chunk from its first corner, if reading one of those
    /// wastes no work either.
    fn block_shape(&self) -> Vec<usize> {
        self.chunk_shape()
    }

    /// About how many bytes each reader keeps for itself. Unless a source says, it is one chunk.
    fn reader_bytes(&self) -> usize {
        let lengths = self.chunk_shape().into_iter();
        lengths.fold(self.dtype().bytes(), usize::saturating_mul)
    }

    /// Opens a reader. Each thread opens its own and keeps it, so a reader need not be `Send`.
    fn reader(&self) -> Result<Box<dyn ChunkReader + '_>, ChunkError>;
}

/// One thread's access to a [`ChunkSource`].
///
/// A closure with the signature of [`read`](Self::read) is one.
pub trait ChunkReader {
    /// Fills `bytes` with the elements of `region`, in row-major order and the machine's byte order.
    ///
    /// The region is within the array and not empty, and may cross chunks. `bytes` is just long
    /// enough, and is aligned for the source's type. A bool is a byte that is 0 or 1.
    fn read(&mut self, region: &[Range<usize>], bytes: &mut [u8]) -> Result<(), ChunkError>;
}

impl<F: FnMut(&[Range<usize>], &mut [u8]) -> Result<(), ChunkError>> ChunkReader for F {
    fn read(&mut self, region: &[Range<usize>], bytes: &mut [u8]) -> Result<(), ChunkError> {
        self(region, bytes)
    }
}

/// An array that can be written a chunk at a time. Only the calling thread uses it.
pub trait ChunkSink {
    /// The shape of the whole array.
    fn shape(&self) -> &[usize];

    /// The type of its elements.
    fn dtype(&self) -> DType;

    /// The shape of its chunks.
    fn chunk_shape(&self) -> Vec<usize>;

    /// Stores the chunk that covers `region`, from bytes laid out as by [`ChunkReader::read`].
    ///
    /// Each chunk comes once, in row-major order. A ragged one is not padded.
    fn write(&mut self, region: &[Range<usize>], bytes: &[u8]) -> Result<(), ChunkError>;
}
