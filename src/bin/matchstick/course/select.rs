//! Finding the tasks that a name stands for.

use anyhow::{Context, Result, anyhow, ensure};

use super::suggest;
use super::task::{Task, TaskId};
use crate::style::listed;

pub fn task<'a>(tasks: &'a [Task], name: &str) -> Result<&'a Task> {
    let guess = || suggest::task(name, tasks);
    let id: TaskId = name
        .parse()
        .map_err(|error| anyhow!("{error}{}", guess()))?;
    let found = tasks.iter().find(|task| task.id == id);
    found.with_context(|| format!("there is no task {id}: {}{}", extent(tasks), guess()))
}

pub fn task_or_module<'a>(tasks: &'a [Task], name: &str) -> Result<Vec<&'a Task>> {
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
