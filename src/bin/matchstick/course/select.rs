//! Finding the tasks that a name stands for.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};

use super::suggest;
use super::task::{Task, TaskId, TaskKind};
use crate::style::listed;

pub fn task<'a>(tasks: &'a [Task], name: &str) -> Result<&'a Task> {
    let guess = || suggest::task(name, tasks);
    let id: TaskId = name
        .parse()
        .map_err(|error| anyhow!("{error}{}", guess()))?;
    let found = tasks.iter().find(|task| task.id == id);
    found.with_context(|| format!("there is no task {id}: {}{}", extent(tasks), guess()))
}

/// `name` is like `2.1`, `2`, `2 core` or `2 electives`.
pub fn task_or_module<'a>(tasks: &'a [Task], name: &str) -> Result<Vec<&'a Task>> {
    if let Some((module, kind @ ("core" | "electives"))) = name.split_once(' ') {
        let mut found = task_or_module(tasks, module)?;
        found.retain(|task| (task.kind == TaskKind::Core) == (kind == "core"));
        ensure!(!found.is_empty(), "module {module} has no {kind}");
        return Ok(found);
    }
    let Ok(module) = name.parse::<u32>() else {
        return Ok(vec![task(tasks, name)?]);
    };
    let found = Vec::from_iter(tasks.iter().filter(|task| task.id.module == module));
    ensure!(
        !found.is_empty(),
        "there is no module {module}: {}{}",
        extent(tasks),
        suggest::task(name, tasks)
    );
    Ok(found)
}

fn extent(tasks: &[Task]) -> String {
    let modules = tasks.chunk_by(|a, b| a.id.module == b.id.module);
    let spans = modules.map(|tasks| format!("{} to {}", tasks[0].id, tasks[tasks.len() - 1].id));
    format!("the tasks are {}", listed(spans))
}

/// The arguments with which `check` tests `task`, or else what is due, and borrows all of `borrowed`
/// but that.
pub fn check_arguments(task: Option<TaskId>, borrowed: &BTreeSet<TaskId>) -> Vec<String> {
    let others = borrowed.iter().filter(|&&other| Some(other) != task);
    let options = others.flat_map(|other| ["--borrow".into(), other.to_string()]);
    task.iter().map(TaskId::to_string).chain(options).collect()
}
