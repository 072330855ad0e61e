//! Moving a workspace to the course that this tool holds.
//!
//! Each file has three versions: the *base*, which the old course gave; the student's *own*; and the
//! *new* course's. [`plan`] decides what to write, and [`journal`] writes it.

pub mod base;
mod file;
mod holes;
pub mod journal;
mod losses;
pub mod plan;
mod report;
mod structure;
mod verdicts;
mod words;

/// The three versions of something. The base is `None` if it is lost, or did not have the thing.
#[derive(Clone, Copy)]
struct ThreeWay<T> {
    base: Option<T>,
    own: T,
    new: T,
}

impl<T> ThreeWay<T> {
    fn map<U>(self, change: impl Fn(T) -> U) -> ThreeWay<U> {
        ThreeWay {
            base: self.base.map(&change),
            own: change(self.own),
            new: change(self.new),
        }
    }
}

impl ThreeWay<String> {
    fn as_deref(&self) -> ThreeWay<&str> {
        ThreeWay {
            base: self.base.as_deref(),
            own: &self.own,
            new: &self.new,
        }
    }
}

impl ThreeWay<&str> {
    /// Both sides' changes, if no two of them touch.
    fn merge_lines(self) -> Option<String> {
        if self.own == self.new {
            return Some(self.new.into());
        }
        diffy::merge(self.base?, self.own, self.new).ok()
    }
}

/// A file with both sides' changes, as far as they fit together.
#[derive(Default)]
struct Merged {
    text: String,
    /// What of the student's is not in `text`.
    displaced: Vec<String>,
    /// Each line of theirs that is not whole in `text`, with its number.
    lost: Vec<(usize, String)>,
    /// What both sides changed, where the student's version is in `text`.
    overruled: Vec<String>,
    /// Holes whose bodies were written for other types.
    retyped: Vec<String>,
}

impl From<String> for Merged {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}
