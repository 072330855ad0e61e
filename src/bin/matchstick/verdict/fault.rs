//! Why a task fails.

use std::fmt;

use crate::build::runner::Failure;
use crate::course::class::quotes_hidden_tests;

pub struct Fault {
    pub cause: Cause,
    pub detail: String,
    /// The detail would give away a hidden test.
    pub hidden: bool,
}

/// How far a task got. It is shown as a few words that can follow "failed".
pub enum Cause {
    Unreadable,
    Forbidden,
    Uncompiled,
    /// The first of its `count` tests to fail.
    Test {
        failure: Failure,
        count: usize,
    },
}

impl Fault {
    pub fn new(cause: Cause, detail: String) -> Self {
        Self {
            cause,
            hidden: quotes_hidden_tests(&detail),
            detail,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.cause {
            Cause::Test { failure, .. } => Some(failure),
            _ => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable => f.write_str("because part of it cannot be read"),
            Self::Forbidden => f.write_str("by using a forbidden name"),
            Self::Uncompiled => f.write_str("to compile"),
            Self::Test { failure, count } => {
                write!(
                    f,
                    "test {} of {count}, {}",
                    failure.passed + 1,
                    failure.test
                )
            }
        }
    }
}
