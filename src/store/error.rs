//! What can go wrong with a file of tensors.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::nn::StateError;

/// A file that could not be saved or loaded. It prints as the path and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct StoreError {
    /// The file at fault.
    pub path: PathBuf,
    /// What was wrong.
    pub cause: Cause,
}

/// Why a file could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file could not be opened, read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The contents are damaged, unsupported or past a limit.
    #[error("{0}")]
    Contents(String),
    /// The file is sound, but its tensors do not fit the model or the optimiser.
    #[error(transparent)]
    Mismatch(#[from] StateError),
}

impl Cause {
    pub(super) fn contents(reason: impl Display) -> Self {
        Self::Contents(reason.to_string())
    }

    /// The same cause, said of one `part` of the file.
    pub(super) fn within(self, part: impl Display) -> Self {
        match self {
            Self::Contents(reason) => Self::Contents(format!("{part}: {reason}")),
            other => other,
        }
    }

    /// The same cause, said of the entry called `name`.
    pub(super) fn in_entry(self, name: &str) -> Self {
        self.within(format_args!("{name:?}"))
    }
}

/// Does `work` on the file at `path`, and names the file in any error.
pub(super) fn on_file<T>(
    path: impl AsRef<Path>,
    work: impl FnOnce(&Path) -> Result<T, Cause>,
) -> Result<T, StoreError> {
    let path = path.as_ref();
    work(path).map_err(|cause| StoreError {
        path: path.to_owned(),
        cause,
    })
}

/// Returns [`Cause::Contents`] with a message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::store::Cause::Contents(format!($($message)+)));
        }
    };
}
pub(super) use require;
