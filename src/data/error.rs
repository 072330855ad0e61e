//! What can go wrong with a data file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file or folder that could not be read as a data set. It prints as the path and the reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct DataError {
    path: PathBuf,
    reason: String,
}

impl DataError {
    pub(super) fn new(path: &Path, reason: impl Display) -> Self {
        Self {
            path: path.to_owned(),
            reason: reason.to_string(),
        }
    }

    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
