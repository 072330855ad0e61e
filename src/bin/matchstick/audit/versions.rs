//! The audit's one build: a blank workspace that can switch to any solution, right or wrong.

use std::collections::BTreeMap;

use anyhow::Result;

use super::attempts::Attempt;
use crate::course::Course;
use crate::files::Tree;
use crate::scratch::Diagnostic;
use crate::switch::{Other, Switch, Version};
use crate::task::{Task, TaskId};

/// In this build, a hole's own body is its `todo!`.
pub const BLANK: Version = Version::Own;

pub struct Versions<'a> {
    pub course: &'a Course,
    attempts: BTreeMap<TaskId, Vec<Attempt>>,
}

impl<'a> Versions<'a> {
    pub fn new(course: &'a Course) -> Result<Self> {
        let tasks = course.tasks.iter();
        let attempts = tasks.map(|task| Ok((task.id, Attempt::all(course, task)?)));
        Ok(Self {
            course,
            attempts: attempts.collect::<Result<_>>()?,
        })
    }

    /// A task's attempts. The place of each is its index as a [`Version::Other`].
    pub fn attempts(&self, task: &Task) -> &[Attempt] {
        &self.attempts[&task.id]
    }

    /// Puts every version of every hole into a blank `package`.
    pub fn install(&self, package: &mut Tree<Vec<u8>>) -> Result<Switch<'_>> {
        let (holes, mut others) = (self.course.holes(), Vec::new());
        for &hole in &holes {
            for (index, Attempt { source, .. }) in self.attempts(hole.task).iter().enumerate() {
                if source.function(hole.name).is_ok() {
                    others.push(Other {
                        hole,
                        index,
                        source,
                    });
                }
            }
        }
        Switch::install(self.course, package, &holes, &others, None)
    }

    /// A compile error, after the name of the file that its code came from.
    pub fn explain(&self, switch: &Switch, error: &Diagnostic) -> String {
        let origin = match error.place().and_then(|(file, _)| switch.origin(&file)) {
            Some((hole, Version::Other(index))) => {
                format!("in {}:\n", self.attempts(hole.task)[index].path)
            }
            _ => String::new(),
        };
        origin + &switch.tidy(&error.rendered)
    }
}
