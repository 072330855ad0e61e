//! `matchstick hint` and `matchstick solution`.

use anyhow::{Context, Result};

use crate::course::Course;
use crate::style::{indented, say, strong};
use crate::workspace::Workspace;
use crate::workspace::hints::Hints;

/// Shows the hints seen so far, and one more.
pub fn hint(workspace: &Workspace, name: Option<&str>) -> Result<()> {
    let task = match name {
        Some(name) => workspace.course.task(name)?,
        None => workspace
            .next_task()?
            .context("every task is done: name the one that you mean")?,
    };
    let hints = Hints::one_more(workspace.course, &workspace.root, task)?;
    for (number, hint) in (1..).zip(&hints.shown) {
        let heading = format!("Hint {number} of {} for {task}", hints.count);
        say!("{}\n{}\n", strong(heading), indented(hint));
    }
    match hints.ending {
        Some(ending) => say!("{ending}"),
        None => say!("Run `matchstick hint {}` again for the next.", task.id),
    }
    Ok(())
}

pub fn solution(course: &Course, name: &str) -> Result<()> {
    let task = course.task(name)?;
    course.may_solve(task)?;
    for holes in &task.holes {
        let source = course.reference(&holes.file);
        if task.is_build() {
            say!("{}\n{}", strong(format!("// {}", holes.file)), source.text);
            continue;
        }
        for name in &holes.functions {
            let function = source.function(name)?;
            say!("{}", strong(format!("// {name}, in {}", holes.file)));
            say!("{}\n", source.excerpt(function, function.body.end));
        }
    }
    Ok(())
}
