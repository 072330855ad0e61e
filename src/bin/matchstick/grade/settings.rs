//! What decides a grade, besides the course and the submission.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::course::Course;
use crate::system::process::Limits;

const COMPILER_BYTES: u64 = 6 << 30;

#[derive(Hash)]
pub struct Settings {
    pub seed: u64,
    pub by_function: bool,
    pub test_seconds: Option<u64>,
    /// What the compiler may spend on one crate.
    pub build: Limits,
}

impl Settings {
    pub fn new(course: &Course, seed: u64) -> Result<Self> {
        Ok(Self {
            seed,
            by_function: (course.class.as_ref()).is_some_and(|it| it.gives_credit_by_function()),
            test_seconds: seconds("MATCHSTICK_TIMEOUT")?,
            build: Limits {
                time: Duration::from_secs(seconds("MATCHSTICK_BUILD_TIMEOUT")?.unwrap_or(600)),
                bytes: Some(COMPILER_BYTES),
            },
        })
    }
}

/// A grader is never without a limit, so 0 counts as not set.
fn seconds(variable: &str) -> Result<Option<u64>> {
    let given = env::var(variable).map_or(Ok(0), |seconds| seconds.parse());
    let given: u32 =
        given.with_context(|| format!("{variable} must be a whole number of seconds"))?;
    Ok((given > 0).then_some(given.into()))
}
