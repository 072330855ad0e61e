//! What the checker finds.

use std::error::Error;
use std::fmt;

/// The sort of mistake that a [`Fault`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// The source is not valid WGSL, or has not exactly one `@compute` entry point.
    Invalid,
    /// A buffer is missing, is too short for its type, or does not suit its variable.
    Binding,
    /// Two threads touch a word, one of them writes it, and no barrier orders them.
    Race,
    /// The threads of a workgroup do not all stop at the same barrier.
    DivergentBarrier,
    /// An index is outside its own array.
    OutOfBounds,
    /// A thread reads a word of workgroup memory, or of an output, that nothing has written.
    UnwrittenRead,
    /// No thread writes some word of an output.
    UnwrittenOutput,
    /// A loop is still going when its workgroup has used up its steps.
    EndlessLoop,
    /// The kernel may be right, but uses something that the checker lacks, or is past its limits.
    Unsupported,
}

/// A mistake in a kernel. It prints as what went wrong, where, and what to try.
///
/// ```
/// # use matchstick::kernel_check::{FaultKind, Kernel};
/// let fault = Kernel::parse("@compute @workgroup_size(1)\nfn main() { oops(); }").unwrap_err();
/// assert_eq!((fault.kind(), fault.line()), (FaultKind::Invalid, Some(2)));
/// assert!(fault.to_string().contains("oops"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Fault {
    kind: FaultKind,
    line: Option<usize>,
    message: String,
    /// In a race, the number of the variable, and the word.
    pub(super) race: Option<(usize, usize)>,
}

impl Fault {
    /// The sort of mistake.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The line of the source, counting from 1. Of several that are quoted, this is the first.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(super) fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault {
            kind,
            line: None,
            message: message.into(),
            race: None,
        }
    }

    pub(super) fn at(mut self, line: Option<usize>) -> Fault {
        self.line = self.line.or(line);
        self
    }

    /// Adds a line to the message.
    pub(super) fn note(mut self, text: impl AsRef<str>) -> Fault {
        self.message.push('\n');
        self.message.push_str(text.as_ref());
        self
    }

    pub(super) fn quote(self, source: &str, line: u32) -> Fault {
        let line = line as usize;
        let text = source.lines().nth(line - 1).unwrap_or_default().trim();
        self.at(Some(line)).note(format!("{line:>6} | {text}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `unwrap` prints this form, so it has to be readable too.
impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl Error for Fault {}
