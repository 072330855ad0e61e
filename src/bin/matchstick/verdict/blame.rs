//! Tracing a failed test to the earlier function that caused it.
//!
//! If a test passes once the reference stands in for all earlier functions, one of those is at
//! fault. Giving the student's back to the first half of them, or three quarters, finds which.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::build::runner::{Failure, Runner};
use crate::build::switch::{self, Version};
use crate::course::task::Task;
use crate::course::{Course, Hole};

/// No search for a further fault begins after this long.
const PATIENCE: Duration = Duration::from_secs(45);

/// A task that has failed, and the build in which it did.
pub struct Case<'a, 'c> {
    pub course: &'c Course,
    pub runner: &'a Runner,
    pub task: &'a Task,
    pub tests: &'a [&'a str],
    /// The version that each hole had.
    pub versions: &'a dyn Fn(Hole) -> Version,
    /// The holes that may be at fault, in order.
    pub suspects: Vec<Hole<'c>>,
}

/// One test, and how it is run while suspects come and go.
struct Experiment<'a> {
    test: &'a str,
    /// Whether the task's own functions are the student's, or else the reference.
    with_own: bool,
    /// Seconds, where the usual limit would be spent on each of many hangs.
    limit: Option<String>,
}

impl<'a, 'c> Case<'a, 'c> {
    /// Calls `found` with each earlier hole that is at fault, as soon as that is known. Returns
    /// whether the task still fails without them.
    pub fn solve(mut self, mut failure: Failure, mut found: impl FnMut(Hole<'c>)) -> Result<bool> {
        let (began, mut with_own) = (Instant::now(), true);
        let mut tests = &self.tests[failure.passed..];
        while !self.suspects.is_empty() && began.elapsed() < PATIENCE {
            let mut experiment = self.experiment(tests[0], &failure, with_own)?;
            if self.fails(&experiment, &[])? {
                // The task's own code is wrong. Earlier code may be as well, which shows without it.
                (with_own, experiment.with_own) = (false, false);
                if !self.fails(&experiment, &self.suspects)? || self.fails(&experiment, &[])? {
                    return Ok(true);
                }
            }
            let Some(place) = self.first_to_break(&experiment)? else {
                return Ok(true);
            };
            found(self.suspects.remove(place));
            let Some(next) = self.run(tests, with_own, &self.suspects, None)? else {
                return Ok(!with_own);
            };
            (tests, failure) = (&tests[next.passed..], next);
        }
        Ok(true)
    }

    /// The first suspect that brings `failure` about, if the test passes without them all. The
    /// task's own functions are the student's if they are suspects, or `with_own`.
    pub fn first_culprit(&self, failure: &Failure, with_own: bool) -> Result<Option<Hole<'c>>> {
        if self.suspects.is_empty() {
            return Ok(None);
        }
        let experiment = self.experiment(self.tests[failure.passed], failure, with_own)?;
        if with_own && self.fails(&experiment, &[])? {
            return Ok(None);
        }
        let place = self.first_to_break(&experiment)?;
        Ok(place.map(|place| self.suspects[place]))
    }

    fn experiment(
        &self,
        test: &'a str,
        failure: &Failure,
        with_own: bool,
    ) -> Result<Experiment<'a>> {
        let mut limit = None;
        if failure.report.starts_with("stopped after") {
            let timer = Instant::now();
            self.run(&[test], false, &[], None)?;
            limit = Some((3 * timer.elapsed().as_millis() / 1000 + 2).to_string());
        }
        Ok(Experiment {
            test,
            with_own,
            limit,
        })
    }

    /// The place of the first suspect that, with those before it, makes the test fail.
    fn first_to_break(&self, experiment: &Experiment) -> Result<Option<usize>> {
        let (mut passing, mut failing) = (0, self.suspects.len());
        let mut seen_to_fail = false;
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            match self.fails(experiment, &self.suspects[..middle])? {
                true => (failing, seen_to_fail) = (middle, true),
                false => passing = middle,
            }
        }
        // A failure that does not come again was chance, and the last suspect is not to blame.
        let certain = seen_to_fail || self.fails(experiment, &self.suspects)?;
        Ok(certain.then_some(passing))
    }

    fn fails(&self, experiment: &Experiment, kept: &[Hole]) -> Result<bool> {
        let Experiment {
            test,
            with_own,
            limit,
        } = experiment;
        Ok(self
            .run(&[test], *with_own, kept, limit.as_deref())?
            .is_some())
    }

    /// Runs `tests` on the reference of every earlier hole but the `kept` ones.
    fn run(
        &self,
        tests: &[&str],
        with_own: bool,
        kept: &[Hole],
        limit: Option<&str>,
    ) -> Result<Option<Failure>> {
        let setting = switch::setting(self.course, |hole| {
            let stays = match hole.task.id == self.task.id {
                true => with_own,
                false => hole.task.id > self.task.id,
            } || kept.iter().any(|kept| kept.number == hole.number);
            if stays {
                (self.versions)(hole)
            } else {
                Version::Reference
            }
        });
        let mut variables = vec![(switch::VARIABLE, setting.as_str())];
        variables.extend(limit.map(|seconds| ("MATCHSTICK_TIMEOUT", seconds)));
        self.runner.first_failure(tests, &variables)
    }
}
