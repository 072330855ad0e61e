//! Building what is taken from a student's files, so that code which fails to compile costs only its task.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, bail};

use super::additions::Additions;
use super::entry::Entry;
use super::fault::{Cause, Fault};
use super::needs::Need;
use super::package::{Origin, Package};
use super::trial::Trial;
use crate::build::runner::Runner;
use crate::build::scratch::{Build, Scratch};
use crate::build::stages;
use crate::course::Course;
use crate::course::task::{Task, TaskId};
use crate::course::work::Work;
use crate::system::files::{Tree, cannot};
use crate::system::process::Limits;

/// How often a task may go on without pieces that it might not need. Each time costs a build.
const MOST_SETBACKS: usize = 3;
const ERRORS_SHOWN: usize = 3;

pub struct Judge<'a, 'b> {
    pub course: &'a Course,
    pub scratch: &'b Scratch,
    /// What the compiler may spend on one crate, if the code is not the user's own.
    pub limits: Option<Limits>,
    /// The tasks whose tests are built. While it is the same, so is most of a build.
    pub tested: &'b BTreeSet<TaskId>,
    pub files: &'b Tree<Vec<u8>>,
    pub additions: &'b Additions,
    /// Is told what is going on.
    pub say: &'b dyn Fn(&str),
}

/// Each task has a fault, or is in one of the trials. One trial serves, unless tasks clash.
#[derive(Default)]
pub struct Compiled<'a> {
    pub faults: BTreeMap<TaskId, Fault>,
    pub trials: Vec<Trial<'a>>,
}

impl<'a> Judge<'a, '_> {
    pub fn compile(&self, tasks: &[&'a Task]) -> Result<Compiled<'a>> {
        let (mut compiled, mut entries) = (Compiled::default(), Vec::new());
        for &task in tasks {
            match self.admit(task) {
                Ok(entry) => entries.push(entry),
                Err(fault) => drop(compiled.faults.insert(task.id, *fault)),
            }
        }
        let (mut groups, base_builds) = (vec![entries], OnceCell::new());
        while let Some(mut group) = groups.pop() {
            if !(group.iter()).any(|entry| self.tested.contains(&entry.task.id)) {
                continue;
            }
            (self.say)(&format!("building {} of its tasks", group.len()));
            let (package, build) = self.build(&group)?;
            let faults = self.trace(&package, &build);
            if !faults.is_empty() {
                group.retain_mut(|entry| {
                    let fault = self.charge(entry, &faults);
                    let note = |fault| compiled.faults.insert(entry.task.id, fault);
                    fault.map(note).is_none()
                });
                groups.push(group);
            } else if build.errors.is_empty() {
                let mut program = build.program.context("cargo built no tests")?;
                if !groups.is_empty() {
                    // The next build replaces the original.
                    let name = program.file_name().unwrap_or_default().display();
                    let copy = self
                        .scratch
                        .workroom()
                        .join(format!("{}-{name}", compiled.trials.len()));
                    fs::copy(&program, &copy).with_context(|| cannot("write", &copy))?;
                    program = copy;
                }
                compiled.trials.push(Trial {
                    course: self.course,
                    package,
                    runner: Runner::new(&program)?,
                    tasks: group.iter().map(|entry| entry.task).collect(),
                });
            } else {
                if base_builds.set(()).is_ok() {
                    self.build_base()?;
                }
                if let [entry] = &group[..] {
                    (compiled.faults).insert(entry.task.id, spoils_the_course(&package, &build));
                } else {
                    let second_half = group.split_off(group.len() / 2);
                    groups.extend([second_half, group]);
                }
            }
        }
        Ok(compiled)
    }

    fn admit(&self, task: &'a Task) -> Result<Entry<'a>, Box<Fault>> {
        let entry = Entry::new(self.course, task, self.files, self.additions);
        let entry = entry.map_err(|error| Fault::new(Cause::Unreadable, error.to_string()))?;
        match entry.objection(self.course, self.additions) {
            Some(objection) => Err(Fault::new(Cause::Forbidden, objection).into()),
            None => Ok(entry),
        }
    }

    fn build(&self, entries: &[Entry<'a>]) -> Result<(Package<'a>, Build)> {
        let (course, all) = (self.course, &self.additions.all);
        let (package, files) = Package::new(course, self.tested, entries, all)?;
        self.scratch.fill(&files)?;
        let build = |args: &[&str]| match self.limits {
            Some(limits) => self.scratch.build_within(args, limits),
            None => self.scratch.build(args),
        };
        let tasks = course.tasks.iter();
        let tested = tasks.filter(|task| self.tested.contains(&task.id));
        Ok((package, stages::build_tests(course, tested, build)?))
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

    /// The compiler's complaints about the student's code, each with its origin.
    fn trace(&self, package: &Package, build: &Build) -> Vec<(Origin, String)> {
        let intruder = |warning| package.intruder(warning, &self.additions.all);
        let intruders = Vec::from_iter(build.warnings.iter().filter_map(intruder));
        // What an intruder breaks is no fault of the code that it breaks.
        if !intruders.is_empty() {
            return intruders;
        }
        let errors = build.errors.iter();
        errors
            .filter_map(|error| Some((package.culprit(error)?, package.tidy(&error.rendered))))
            .collect()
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
            String::from_iter(errors.into_iter().take(ERRORS_SHOWN).cloned())
        };
        if fatal.is_empty() {
            if !pieces.is_empty() {
                entry.leave_out(&pieces, first(spared), self.additions);
            }
            return None;
        }
        let work = Work::new(self.course, entry.task, self.files);
        let mut detail = String::from_iter(work.changed_signature().map(|it| it + "\n\n"));
        let is_holes = |file: &str| self.course.holes().iter().any(|hole| hole.file == file);
        let unreadable = self.additions.unreadable.iter();
        let unreadable = unreadable.filter(|(file, _)| !is_holes(file));
        for (file, problem) in unreadable.take(ERRORS_SHOWN) {
            detail += &format!("{file} {problem}\n\n");
        }
        detail += &(entry.setbacks.concat() + &first(spared) + &first(fatal));
        Some(Fault::new(Cause::Uncompiled, detail))
    }
}

/// The errors lie in the course's code, of which only their first lines are shown.
fn spoils_the_course(package: &Package, build: &Build) -> Fault {
    let mut detail = "the library does not build with this task's code in it\n\n".to_owned();
    for error in build.errors.iter().take(ERRORS_SHOWN) {
        detail.extend(package.tidy(&error.rendered).split_inclusive('\n').take(2));
    }
    Fault::new(Cause::Uncompiled, detail)
}
