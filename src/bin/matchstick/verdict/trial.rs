//! Running a task's tests on a build that holds a student's code.

use anyhow::Result;

use super::fault::{Cause, Fault};
use super::package::{Package, SUBMITTED};
use crate::build::runner::Runner;
use crate::build::switch::{self, Version};
use crate::course::class::is_hidden_test;
use crate::course::task::Task;
use crate::course::{Course, Hole};

pub struct Trial<'a> {
    pub course: &'a Course,
    pub(super) package: Package<'a>,
    pub runner: Runner,
    /// The tasks for which the build holds the student's code.
    pub tasks: Vec<&'a Task>,
}

impl Trial<'_> {
    pub fn holds(&self, task: &Task) -> bool {
        self.tasks.iter().any(|own| own.id == task.id)
    }

    pub fn tests(&self, task: &Task) -> Result<Vec<&str>> {
        (self.runner).tests(task, self.course.file(&task.test_file())?)
    }

    /// The version of `hole` on which `task` is tested. Later tasks are blank, and earlier ones are
    /// the reference, but for the holes in `own`.
    pub fn version(task: &Task, own: &[Hole], hole: Hole) -> Version {
        let is_own = hole.task.id == task.id || own.iter().any(|own| own.number == hole.number);
        match () {
            () if is_own => Version::Other(SUBMITTED),
            () if hole.task.is_blank_for(task.id) => Version::Own,
            () => Version::Reference,
        }
    }

    /// What is wrong with `task`, on the student's code for the earlier holes in `own`. With none of
    /// those, this is its grade.
    pub fn test(&self, task: &Task, own: &[Hole]) -> Result<Option<Fault>> {
        let setting = switch::setting(self.course, |hole| Self::version(task, own, hole));
        let tests = self.tests(task)?;
        let variables = [(switch::VARIABLE, setting.as_str())];
        let Some(failure) = self.runner.first_failure(&tests, &variables)? else {
            return Ok(None);
        };
        let mut detail = self.package.tidy(failure.report.trim_end());
        let mut later = self.course.tasks.iter().filter(|later| later.id > task.id);
        if let Some(later) = later.find(|later| detail.contains(&later.signpost())) {
            let (id, later) = (task.id, later.id);
            detail += &format!(
                "\nTask {later} comes later, so it is blank while {id} is tested: do without it."
            );
        }
        let count = tests.len();
        Ok(Some(Fault {
            detail,
            hidden: is_hidden_test(tests[failure.passed]),
            cause: Cause::Test { failure, count },
        }))
    }
}
