//! Where a new array is kept, and how it is cut up.

use std::path::PathBuf;

use super::MAX_DICTIONARY_CHUNK_BYTES;
use super::config::Config;
use crate::store::Cause;
use crate::store::chunks::{Caches, Partition, PartitionOptions, partition_advice};
use crate::store::error::require;

/// What holds an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backing {
    /// Compressed chunks, each allocated by itself, so that rewriting one wastes no room.
    Sparse,
    /// Compressed chunks in one contiguous run of bytes, which is what a `.b2nd` file is.
    Frame,
    /// One uncompressed buffer in memory. It takes no shapes and no path.
    Plain,
}

/// Where a new array is kept. The default is sparse, in memory, with shapes chosen for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Storage {
    /// The shape of a chunk. Give both shapes or neither.
    ///
    /// With neither, they are [advised](partition_advice) for [`Caches::TYPICAL`], so that an array
    /// is cut alike on every machine.
    pub chunk_shape: Option<Vec<usize>>,
    /// The shape of a block, which on no axis is longer than a chunk.
    pub block_shape: Option<Vec<usize>>,
    /// The file to write, whole or not at all. A path implies a frame.
    pub path: Option<PathBuf>,
    /// What holds the elements. If unset, that is a frame with a path, and sparse without.
    pub backing: Option<Backing>,
}

impl Storage {
    /// A frame in the file at `path`.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self {
            path: Some(path.into()),
            ..Self::default()
        }
    }

    /// A `backing` in memory.
    pub fn memory(backing: Backing) -> Self {
        Self {
            backing: Some(backing),
            ..Self::default()
        }
    }

    /// The same, with these shapes.
    #[must_use]
    pub fn shapes(mut self, chunk: impl Into<Vec<usize>>, block: impl Into<Vec<usize>>) -> Self {
        (self.chunk_shape, self.block_shape) = (Some(chunk.into()), Some(block.into()));
        self
    }

    pub(super) fn chosen_backing(&self) -> Result<Backing, Cause> {
        let backing = self.backing.unwrap_or(match self.path {
            Some(_) => Backing::Frame,
            None => Backing::Sparse,
        });
        require!(
            self.path.is_none() || backing == Backing::Frame,
            "a path implies a frame, so backing cannot be {backing:?}"
        );
        require!(
            backing != Backing::Plain || self.chunk_shape.is_none() && self.block_shape.is_none(),
            "a Plain backing takes no chunk_shape or block_shape"
        );
        Ok(backing)
    }

    /// The partition for an array of `shape`, whose elements take `width` bytes each.
    pub(super) fn partition(
        &self,
        shape: &[usize],
        width: usize,
        config: &Config,
    ) -> Result<Partition, Cause> {
        let (chunk, block) = match (&self.chunk_shape, &self.block_shape) {
            (Some(chunk), Some(block)) => (chunk, block),
            (None, None) => {
                let mut options = PartitionOptions {
                    caches: Some(Caches::TYPICAL),
                    ..PartitionOptions::default()
                };
                // Padding to whole blocks less than doubles a chunk.
                options.chunk_bytes.max =
                    config.dictionary.then_some(MAX_DICTIONARY_CHUNK_BYTES / 2);
                return partition_advice(shape, width, &options).map_err(Cause::contents);
            }
            _ => {
                let reason = "give both chunk_shape and block_shape, or neither";
                return Err(Cause::contents(reason));
            }
        };
        for (name, sides) in [("chunk_shape", chunk), ("block_shape", block)] {
            require!(
                sides.len() == shape.len() && !sides.contains(&0),
                "{name} is {sides:?}, but needs a length above 0 for each axis of {shape:?}"
            );
        }
        require!(
            block.iter().zip(chunk).all(|(block, chunk)| block <= chunk),
            "block_shape {block:?} does not fit in chunk_shape {chunk:?}"
        );
        Ok(Partition {
            chunk_shape: chunk.clone(),
            block_shape: block.clone(),
        })
    }
}
