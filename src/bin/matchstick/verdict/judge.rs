//! Building what is taken from a student's files, so that code which fails to compile costs only its task.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

use super::additions::Additions;
use super::entry::{Entry, Sources};
use super::fault::{Cause, Fault};
use super::needs::Need;
use super::package::{Origin, Package};
use super::trial::{SUBMITTED, Trial};
use crate::build::runner::Runner;
use crate::build::scratch::{Build, Scratch};
use crate::build::stages;
use crate::build::switch::{Brings, Other};
use crate::course::task::{Task, TaskId};
use crate::course::work::Work;
use crate::course::{Course, Hole};
use crate::system::files::Tree;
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

/// Each tested task has a fault, or is in one of the trials. One trial serves, unless tasks clash.
#[derive(Default)]
pub struct Compiled<'a> {
    pub faults: BTreeMap<TaskId, Fault>,
    pub trials: Vec<Trial<'a>>,
}

/// What becomes of some of the holes.
pub enum Outcome<'a> {
    Failed(Vec<Hole<'a>>, Fault),
    Built(Trial<'a>),
}

impl<'a> Judge<'a, '_> {
    pub fn compile(&self, tasks: &[&'a Task]) -> Result<Compiled<'a>> {
        let mut compiled = Compiled::default();
        let parts = Vec::from_iter(tasks.iter().map(|task| self.course.holes_of(task)));
        self.compile_parts(&parts, &mut |outcome| {
            match outcome {
                Outcome::Failed(holes, fault) => {
                    drop(compiled.faults.insert(holes[0].task.id, fault))
                }
                Outcome::Built(trial) => compiled.trials.push(trial),
            }
            Ok(())
        })?;
        Ok(compiled)
    }

    /// Tells each outcome as soon as it is known. The holes of a part are one task's, and stand or
    /// fall together.
    pub fn compile_parts(
        &self,
        parts: &[Vec<Hole<'a>>],
        tell: &mut dyn FnMut(Outcome<'a>) -> Result<()>,
    ) -> Result<()> {
        let (mut entries, mut sources) = (Vec::new(), Sources::new());
        for holes in parts {
            match self.admit(holes, &mut sources) {
                Ok(entry) => entries.push(entry),
                Err(fault) => tell(Outcome::Failed(holes.clone(), *fault))?,
            }
        }
        let (mut groups, base_builds) = (vec![entries], OnceCell::new());
        while let Some(mut group) = groups.pop() {
            if !(group.iter()).any(|entry| self.tested.contains(&entry.task.id)) {
                continue;
            }
            let tasks = group.chunk_by(|a, b| a.task.id == b.task.id);
            let sizes = Vec::from_iter(tasks.map(<[_]>::len));
            (self.say)(&format!("building {} of its tasks", sizes.len()));
            let (package, build) = self.build(&group)?;
            let faults = self.trace(&package, &build);
            if !faults.is_empty() {
                for mut entry in std::mem::take(&mut group) {
                    match self.charge(&mut entry, &faults) {
                        Some(fault) => tell(Outcome::Failed(entry.holes(), fault))?,
                        None => group.push(entry),
                    }
                }
                groups.push(group);
            } else if build.errors.is_empty() {
                let mut program = build.program.context("cargo built no tests")?;
                if !groups.is_empty() {
                    // The next build replaces the original.
                    let number = group[0].holes[0].0.number.to_string();
                    program =
                        (self.scratch).keep(&program, &self.scratch.workroom().join(number))?;
                }
                tell(Outcome::Built(Trial {
                    course: self.course,
                    package,
                    runner: Runner::new(&program)?,
                    holes: group.iter().flat_map(Entry::holes).collect(),
                }))?;
            } else {
                if base_builds.set(()).is_ok() {
                    self.build_base()?;
                }
                let middle = match sizes[..] {
                    [size] => size / 2,
                    _ => sizes[..sizes.len() / 2].iter().sum(),
                };
                if middle == 0 {
                    let fault = spoils_the_course(&package, &build);
                    tell(Outcome::Failed(group[0].holes(), fault))?;
                } else {
                    let second_half = group.split_off(middle);
                    groups.extend([second_half, group]);
                }
            }
        }
        Ok(())
    }

    fn admit(&self, holes: &[Hole<'a>], sources: &mut Sources) -> Result<Entry<'a>, Box<Fault>> {
        let entry = Entry::new(holes, self.files, self.additions, sources);
        let entry = entry.map_err(|error| Fault::new(Cause::Unreadable, error.to_string()))?;
        match entry.objection(self.course, self.additions) {
            Some(objection) => Err(Fault::new(Cause::Forbidden, objection).into()),
            None => Ok(entry),
        }
    }

    fn build(&self, entries: &[Entry<'a>]) -> Result<(Package<'a>, Build)> {
        let (course, all) = (self.course, &self.additions.all);
        let holes = entries.iter().flat_map(|entry| &entry.holes);
        let bodies = Vec::from_iter(holes.map(|(hole, source)| Other {
            hole: *hole,
            index: SUBMITTED,
            source,
            // Helpers are taken piece by piece, and so is the rest of a build.
            brings: Brings::Nothing,
        }));
        let taken = entries.iter().flat_map(|entry| entry.needs.keys()).copied();
        let (package, files) = Package::new(course, self.tested, &bodies, &taken.collect(), all)?;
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
        let holes = Vec::from_iter(entry.holes.iter().map(|(hole, _)| hole.number));
        for (origin, error) in faults {
            match *origin {
                Origin::Body(hole, _) if holes.contains(&hole) => fatal.push(error),
                Origin::Body(..) => {}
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
