//! What can go wrong in a loader.

/// Why a stage failed. Any error becomes one with `?`, and a message with `.into()`.
pub type StageError = Box<dyn std::error::Error + Send + Sync>;

/// A loader that could not be made, or a batch that could not be.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoaderError {
    /// The options are out of range, or do not suit the pipelines.
    #[error("cannot make a loader: {0}")]
    Options(String),
    /// A stage refused its input, wanted too much memory, or failed on a sample.
    #[error("pipeline {pipeline} of the loader: {cause}")]
    Pipeline {
        /// Its place among the loader's pipelines, from 0.
        pipeline: usize,
        /// The stage's own error, which can be downcast.
        cause: StageError,
    },
}
