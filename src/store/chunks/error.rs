//! What can go wrong with chunks.

use std::io;

use crate::store::StoreError;
use crate::tensor_data::IndexingError;

/// Why an array could not be partitioned, or an expression evaluated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ChunkError {
    /// A source or a sink failed on its file.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A source or a sink failed in another way. [`io::Error::other`] can carry any error here.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A shape is illegal, or too large for memory.
    #[error(transparent)]
    Shape(#[from] IndexingError),
    /// What was asked for cannot be done.
    #[error("{0}")]
    Invalid(String),
}

/// Returns [`ChunkError::Invalid`] with a message, unless the condition holds.
macro_rules! refuse_unless {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::store::chunks::ChunkError::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use refuse_unless;
