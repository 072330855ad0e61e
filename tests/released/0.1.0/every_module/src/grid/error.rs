//! What can go wrong with a grid, or between ranks.

use crate::nn::StateError;
use crate::store::StoreError;
use crate::tensor_data::IndexingError;

/// Any error with which a rank's work may end, so that `?` takes every kind there.
pub type RankError = Box<dyn std::error::Error + Send + Sync>;

/// Why a grid could not be made, or ranks could not work together.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// An argument makes no sense, or is past a limit.
    #[error("{0}")]
    Invalid(String),
    /// The ranks came to a step that they must take together, with different ideas of it.
    #[error("the ranks disagree:\n{0}")]
    Disagreement(String),
    /// No rank can go on. It says what each is waiting for.
    #[error("deadlock:\n{0}")]
    Deadlock(String),
    /// A rank's work returned an error.
    #[error("rank {rank} failed: {cause}")]
    Failed {
        /// The first rank to fail.
        rank: usize,
        /// What it returned.
        cause: RankError,
    },
    /// The job has ended, for a reason that [`on_threads`](super::on_threads) will give.
    #[error("the job has been stopped")]
    Stopped,
    /// Two shapes do not fit together.
    #[error(transparent)]
    Indexing(#[from] IndexingError),
    /// Tensors do not fit a model.
    #[error(transparent)]
    State(#[from] StateError),
    /// A file could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Returns [`GridError::Invalid`] with a message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::grid::GridError::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use require;

pub(super) fn steps_back(rank: usize, steps: usize, ranks: usize) -> usize {
    (rank + ranks - steps) % ranks
}
