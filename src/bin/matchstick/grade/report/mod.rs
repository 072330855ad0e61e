//! What `grade` says about a submission.

mod gradebook;
mod gradescope;
mod junit;
#[cfg(test)]
mod tests;
mod text;
mod writer;

use serde::{Deserialize, Serialize};

use crate::course::task::TaskId;
pub use writer::{Format, Writer};

/// One submission's result. As JSON, it is one line of `grade --format json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    /// The folder, as it was named on the command line.
    pub submission: String,
    pub score: u32,
    pub max_score: u32,
    pub tasks: Vec<TaskReport>,
    pub flags: Vec<Flag>,
    /// Why the folder could not be graded at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TaskReport {
    pub id: TaskId,
    pub status: Status,
    pub score: u32,
    pub max_score: u32,
    /// Plain text, with no colour codes. A submission's code may have chosen any of it.
    pub message: String,
    /// The message comes from a test for which [`is_hidden_test`](crate::course::class::is_hidden_test)
    /// holds, so it is not for the student.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    NotStarted,
}

/// A body that is the same as another, token for token.
#[derive(Clone, Serialize, Deserialize)]
pub struct Flag {
    pub task: TaskId,
    pub function: String,
    /// `the reference`, and the other submissions, as they were named.
    pub matches: Vec<String>,
}
