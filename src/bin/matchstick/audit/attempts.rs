//! The other solutions that come with a task: wrong ones to reject, and right ones to accept.

use anyhow::{Context, Result, ensure};

use crate::course::Course;
use crate::course::task::Task;
use crate::source::Source;

pub struct Attempt {
    /// Its file, or for a mutant its function and changed line.
    pub path: String,
    /// Some of the task's functions, or one of its kernels. The reference supplies the rest.
    pub source: Source,
    /// For a wrong solution, words that the report on it must contain.
    pub message: Option<String>,
}

impl Attempt {
    pub fn all(course: &Course, task: &Task) -> Result<Vec<Self>> {
        let mut attempts = Vec::new();
        for (folder, is_wrong) in [("wrong", true), ("right", false)] {
            let folder = format!("tasks/{}/{folder}/", task.id);
            for (path, text) in course
                .files
                .iter()
                .filter(|(path, _)| path.starts_with(&folder))
            {
                attempts
                    .push(Self::parse(task, path, text, is_wrong).with_context(|| path.clone())?);
            }
        }
        Ok(attempts)
    }

    fn parse(task: &Task, path: &str, text: &str, is_wrong: bool) -> Result<Self> {
        let source = Source::read(path, text)?;
        ensure!(!source.functions.is_empty(), "it holds no function");
        for function in &source.functions {
            let name = &function.name;
            ensure!(
                task.functions().any(|hole| hole == name),
                "`{name}` is not one of the task's holes"
            );
        }
        let header = |key: &str| {
            let value = text
                .lines()
                .find_map(|line| line.strip_prefix(&format!("//! {key}:")));
            let value = value.map(str::trim).filter(|value| !value.is_empty());
            value.with_context(|| format!("it needs a line `//! {key}: ...`"))
        };
        let message = if is_wrong {
            Some(header("Mistake").and(header("Message"))?.to_owned())
        } else {
            None
        };
        Ok(Self {
            path: path.to_owned(),
            source,
            message,
        })
    }

    pub fn is_wrong(&self) -> bool {
        self.message.is_some()
    }
}
