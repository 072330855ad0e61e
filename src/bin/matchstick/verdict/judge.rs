//! Building what was taken from a submission, and running each task on it alone.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::additions::Additions;
use super::entry::Entry;
use super::needs::Need;
use super::package::{Origin, Package, SUBMITTED};
use crate::build::runner::{self, Runner};
use crate::build::scratch::{Build, Scratch};
use crate::build::switch::{self, Version};
use crate::course::class::{is_hidden_test, quotes_hidden_tests};
use crate::course::task::TaskId;
use crate::course::work::Work;
use crate::course::{Course, Hole};
use crate::grade::settings::Settings;
use crate::grade::submission::Submission;

/// How often a task may go on without pieces that it might not need. Each time costs a build.
const MOST_SETBACKS: usize = 3;
const ERRORS_SHOWN: usize = 3;

/// Why a task fails.
pub struct Fault {
    pub message: String,
    /// The message would give away a hidden test.
    pub hidden: bool,
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        let hidden = quotes_hidden_tests(&message);
        Self { message, hidden }
    }
}

pub type Verdicts = BTreeMap<TaskId, Result<(), Fault>>;

pub struct Judge<'a> {
    pub course: &'a Course,
    pub settings: &'a Settings,
    pub scratch: &'a Scratch,
    /// The tasks that anyone in the class has started. While it is the same, so is most of a build.
    pub tested: &'a BTreeSet<TaskId>,
    pub submission: &'a Submission,
    pub additions: &'a Additions,
    /// Is told what is going on.
    pub say: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Judge<'a> {
    /// A verdict on each of `entries`. One build serves, unless some code does not compile.
    pub fn verdicts(&self, entries: Vec<Entry<'a>>) -> Result<Verdicts> {
        let (mut verdicts, mut groups) = (Verdicts::new(), vec![entries]);
        let base_builds = OnceCell::new();
        while let Some(mut group) = groups.pop() {
            if group.is_empty() {
                continue;
            }
            (self.say)(&format!("building {} of its tasks", group.len()));
            let (package, build) = self.build(&group)?;
            let errors = build.errors.iter();
            let errors = errors
                .filter_map(|error| Some((package.culprit(error)?, package.tidy(&error.rendered))));
            let mut faults: Vec<_> = build
                .warnings
                .iter()
                .filter_map(|warning| package.intruder(warning))
                .collect();
            // What an intruder breaks is no fault of the code that it breaks.
            if faults.is_empty() {
                faults.extend(errors);
            }
            if !faults.is_empty() {
                group.retain_mut(|entry| {
                    let fault = self.charge(entry, &faults);
                    fault
                        .map(|fault| verdicts.insert(entry.task.id, Err(fault)))
                        .is_none()
                });
                groups.push(group);
            } else if build.errors.is_empty() {
                verdicts.extend(self.test(&package, build, &group)?);
            } else {
                // The errors lie in the course's code, of which only their first lines are shown.
                let headline = |text: &str| String::from_iter(text.split_inclusive('\n').take(2));
                let errors = build.errors.iter().take(ERRORS_SHOWN);
                let errors: String = errors
                    .map(|error| headline(&package.tidy(&error.rendered)))
                    .collect();
                if base_builds.set(()).is_ok() {
                    self.build_base()?;
                }
                if let [entry] = &group[..] {
                    let message = format!(
                        "the library does not build with this task's code in it\n\n{errors}"
                    );
                    verdicts.insert(entry.task.id, Err(message.into()));
                } else {
                    let second_half = group.split_off(group.len() / 2);
                    groups.extend([second_half, group]);
                }
            }
        }
        Ok(verdicts)
    }

    fn build(&self, entries: &[Entry<'a>]) -> Result<(Package<'a>, Build)> {
        let package = Package::new(self.course, self.tested, entries, &self.additions.all)?;
        self.scratch.fill(&package.files)?;
        let build = self
            .scratch
            .build_within(runner::TARGET, self.settings.build)?;
        Ok((package, build))
    }

    /// No student is blamed for a build that fails without them.
    fn build_base(&self) -> Result<()> {
        (self.say)("building the course alone");
        let (package, build) = self.build(&[])?;
        if let Some(error) = build.errors.first() {
            let error = package.tidy(&error.rendered);
            bail!("the course does not build, even with no submission in it\n\n{error}");
        }
        Ok(())
    }

    /// Fails `entry` for those `faults` that lie in its code, or drops the pieces that it can spare.
    fn charge(&self, entry: &mut Entry, faults: &[(Origin, String)]) -> Option<Fault> {
        let (mut fatal, mut spared, mut pieces) = (Vec::new(), Vec::new(), Vec::new());
        for (origin, error) in faults {
            match *origin {
                Origin::Body(task) if task == entry.task.id => fatal.push(error),
                Origin::Body(_) => {}
                Origin::Piece(index) => match entry.needs.get(&index) {
                    Some(Need::Maybe) if entry.setbacks.len() < MOST_SETBACKS => {
                        spared.push(error);
                        pieces.push(index);
                    }
                    Some(_) => fatal.push(error),
                    None => {}
                },
            }
        }
        let first = |mut errors: Vec<&String>| {
            errors.dedup();
            errors
                .into_iter()
                .take(ERRORS_SHOWN)
                .cloned()
                .collect::<String>()
        };
        if fatal.is_empty() {
            if !pieces.is_empty() {
                entry.leave_out(&pieces, first(spared), self.additions);
            }
            return None;
        }
        let mut message =
            "it does not compile, with only your bodies and the items that you added\n".to_owned();
        let work = Work::new(self.course, entry.task, &self.submission.files);
        message.extend(work.changed_signature().map(|problem| problem + "\n"));
        let is_holes = |file: &str| self.course.holes().iter().any(|hole| hole.file == file);
        let unreadable = self
            .additions
            .unreadable
            .iter()
            .filter(|(file, _)| !is_holes(file));
        message.extend(
            unreadable
                .take(ERRORS_SHOWN)
                .map(|(file, problem)| format!("{file} {problem}\n")),
        );
        let errors = entry.setbacks.concat() + &first(spared) + &first(fatal);
        Some(format!("{message}\n{errors}").into())
    }

    fn test(&self, package: &Package, build: Build, entries: &[Entry]) -> Result<Verdicts> {
        let program = build.program.context("cargo built no tests")?;
        let runner =
            Runner::new(&program)?.confined(self.settings.test_seconds, self.scratch.workroom()?);
        let (course, seed, say) = (self.course, self.settings.seed.to_string(), self.say);
        let done = AtomicUsize::new(0);
        // The student's pieces cannot cross threads, so the messages are tidied afterwards.
        let run = |entry: &Entry| {
            let task = entry.task;
            let is_written = |hole: Hole| entry.written.iter().any(|own| own.number == hole.number);
            let versions = switch::setting(course, |hole| match () {
                () if hole.task.id < task.id => Version::Reference,
                () if is_written(hole) => Version::Other(SUBMITTED),
                () => Version::Own,
            });
            let tests = runner.tests(task, course.file(&task.test_file())?)?;
            let variables = [(switch::VARIABLE, &*versions), ("MATCHSTICK_SEED", &seed)];
            let fault = runner.first_failure(&tests, &variables)?.map(|failure| {
                let (number, count, test) = (failure.passed + 1, tests.len(), failure.test);
                Fault {
                    message: format!("test {number} of {count}, {test}\n{}", failure.report),
                    hidden: is_hidden_test(tests[failure.passed]),
                }
            });
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            say(&format!("tested {done} of {} tasks", entries.len()));
            Ok((task.id, fault.map_or(Ok(()), Err)))
        };
        let mut verdicts: Verdicts = entries
            .iter()
            .par_bridge()
            .map(run)
            .collect::<Result<_>>()?;
        for fault in verdicts
            .values_mut()
            .filter_map(|verdict| verdict.as_mut().err())
        {
            fault.message = package.tidy(&fault.message);
        }
        Ok(verdicts)
    }
}
