//! Building a project on a student's own tree, with their dependencies and their changes to given code.
//!
//! The reference can stand in for any of their functions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::build::scratch::{Diagnostic, Scratch, summary};
use crate::build::switch::{Switch, Version};
use crate::course::task::TaskId;
use crate::course::work::Work;
use crate::course::{Course, Hole};
use crate::system::files::Tree;
use crate::workspace::Workspace;

/// Why a task cannot be built: a few words, and the detail.
#[derive(Clone)]
pub struct Obstacle {
    pub headline: String,
    pub detail: String,
}

impl Obstacle {
    pub fn new(headline: impl Into<String>, detail: String) -> Self {
        let headline = headline.into();
        Self { headline, detail }
    }
}

/// A student's work on every task, and what has to stand in for parts of it.
pub struct Assembly<'a> {
    course: &'a Course,
    pub works: Vec<Work<'a>>,
    /// The tasks named by `--borrow`.
    pub borrowed: BTreeSet<TaskId>,
    /// The tasks whose files cannot be built, and are replaced whole.
    pub set_aside: BTreeMap<TaskId, Obstacle>,
    /// The holes that differ from the reference, and can be swapped for it.
    pub switched: Vec<Hole<'a>>,
    pub switch: Switch<'a>,
}

impl<'a> Assembly<'a> {
    pub fn new(workspace: &Workspace<'a>, borrowed: BTreeSet<TaskId>) -> Result<Self> {
        // Without one, cargo would use an earlier copy, or that of a folder above.
        workspace.manifest()?;
        let course = workspace.course;
        let mut assembly = Self {
            course,
            works: course
                .tasks
                .iter()
                .map(|task| workspace.work(task))
                .collect(),
            borrowed,
            set_aside: BTreeMap::new(),
            switched: Vec::new(),
            switch: Switch::default(),
        };
        let differs = |hole: &Hole| assembly.work(hole.task.id).differs(hole.name);
        assembly.switched = course.holes().into_iter().filter(differs).collect();
        for work in &assembly.works {
            let id = work.task.id;
            if let Some(problem) = work.missing_part() {
                let advice = workspace.remedy(work.task, &problem);
                assembly
                    .set_aside
                    .insert(id, Obstacle::new("because part of it is gone", advice));
            }
        }
        Ok(assembly)
    }

    pub fn work(&self, id: TaskId) -> &Work<'a> {
        let found = self.works.iter().find(|work| work.task.id == id);
        found.expect("there is one for each task")
    }

    /// The version of `hole` that other code should get: the student's, if there is one to use.
    pub fn lend(&self, hole: Hole) -> Version {
        let id = hole.task.id;
        match self.borrowed.contains(&id) || self.work(id).unwritten().contains(&hole.name) {
            true => Version::Reference,
            false => Version::Own,
        }
    }

    /// Whether the reference stands in for any of a task's functions.
    pub fn is_lent(&self, id: TaskId) -> bool {
        self.borrowed.contains(&id)
            || self.set_aside.contains_key(&id)
            || !self.work(id).unwritten().is_empty()
    }

    /// Builds `target` of `package`, setting aside each task that does not compile. Errors that are
    /// no task's come back as text. For `fixed`, see [`Switch::install`].
    pub fn build(
        &mut self,
        scratch: &Scratch,
        mut package: Tree<Vec<u8>>,
        target: &[&str],
        fixed: Option<&str>,
    ) -> Result<Result<PathBuf, String>> {
        loop {
            self.fill(scratch, &mut package, fixed)?;
            let build = scratch.build(target)?;
            if build.errors.is_empty() {
                return build.program.context("cargo built no program").map(Ok);
            }
            if !self.retreat(&build.errors) {
                return Ok(Err(self.switch.tidy(&summary(&build.errors))));
            }
        }
    }

    /// Puts `package` in `scratch` with its switches, and without the tasks that are set aside.
    pub fn fill(
        &mut self,
        scratch: &Scratch,
        package: &mut Tree<Vec<u8>>,
        fixed: Option<&str>,
    ) -> Result<()> {
        for &id in self.set_aside.keys() {
            self.work(id).set_aside(package);
            self.switched.retain(|hole| hole.task.id != id);
        }
        let mut switched = package.clone();
        self.switch = Switch::install(self.course, &mut switched, &self.switched, &[], fixed)?;
        scratch.fill(&switched)
    }

    /// Takes out of the build what caused `errors`, and says whether it found anything to take.
    fn retreat(&mut self, errors: &[Diagnostic]) -> bool {
        let file = |error: &Diagnostic| error.place().unwrap_or_default().0;
        let kept = || {
            self.works
                .iter()
                .filter(|work| !self.set_aside.contains_key(&work.task.id))
        };
        // A changed signature causes errors in its callers, who are not at fault.
        let mut broken: Vec<_> = kept()
            .filter_map(|work| Some((work.task.id, work.changed_signature()?)))
            .collect();
        if broken.is_empty() {
            broken.extend(kept().filter_map(|work| {
                let is_own = |error: &&Diagnostic| work.task.files().any(|own| own == file(error));
                let own = self.switch.tidy(&summary(errors.iter().filter(is_own)));
                (!own.is_empty()).then_some((work.task.id, own))
            }));
        }
        let before = self.switched.len();
        if broken.is_empty() {
            // The student has changed something that the reference relies on.
            for error in errors {
                let Some((hole, _)) = self.switch.origin(&file(error)) else {
                    continue;
                };
                if self.borrowed.contains(&hole.task.id) || !self.work(hole.task.id).is_started() {
                    broken.push((
                        hole.task.id,
                        format!("code that was given in {} has changed", hole.file),
                    ));
                }
                self.switched.retain(|other| other.number != hole.number);
            }
        }
        let found = !broken.is_empty() || self.switched.len() < before;
        let faults = broken
            .into_iter()
            .map(|(id, detail)| (id, Obstacle::new("to compile", detail)));
        self.set_aside.extend(faults);
        found
    }
}
