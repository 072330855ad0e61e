//! The last lines of a command, which say what to do now, and where.

use anyhow::Result;

use crate::course::Hole;
use crate::course::task::{Task, TaskId};
use crate::style::{say, strong};
use crate::workspace::Workspace;

/// A line of the student's.
pub struct Spot {
    /// `FILE:LINE`, as an editor reads it.
    pub place: String,
    /// The task and the name of the hole that it is in, if it is in one.
    hole: Option<(TaskId, String)>,
}

impl Spot {
    pub fn at(workspace: &Workspace, file: &str, line: usize) -> Self {
        let holds = |hole: &Hole| {
            let lines = || workspace.work(hole.task).lines(hole.name);
            hole.file == file && lines().is_some_and(|lines| lines.contains(&line))
        };
        let hole = workspace.course.holes().into_iter().find(holds);
        Self {
            place: format!("{}:{line}", workspace.saved_as(file)),
            hole: hole.map(|hole| (hole.task.id, hole.name.into())),
        }
    }

    /// The first line of `hole`, or of its file if it cannot be found there.
    pub fn of(workspace: &Workspace, hole: Hole) -> Self {
        let lines = workspace.work(hole.task).lines(hole.name);
        Self::at(
            workspace,
            hole.file,
            lines.map_or(1, |lines| *lines.start()),
        )
    }

    pub fn is_in(&self, task: &Task) -> bool {
        self.hole.as_ref().is_some_and(|(id, _)| *id == task.id)
    }
}

/// Says what to do about `task`, or about the next task if none is given. With no `spot`, the
/// place to begin is its first blank.
pub fn say_next_step(workspace: &Workspace, task: Option<&Task>, spot: Option<Spot>) -> Result<()> {
    let next = strong("Next:");
    let Some(task) = task.map_or_else(|| workspace.next_task(), |task| Ok(Some(task)))? else {
        say!("\n{next} every task is done. Train a network on your library: matchstick run images");
        return Ok(());
    };
    let (id, chapter) = (task.id, task.chapter());
    let place = place(workspace, task, spot);
    if workspace.work(task).is_started() {
        say!("\n{next} work on {place}, then run `matchstick check {id}`.");
        say!("Stuck? Run `matchstick hint {id}`, or go back to {chapter}.");
    } else {
        say!("\n{next} task {task} ({}).", task.kind);
        say!("Read {chapter}, begin at {place}, then run `matchstick check {id}`.");
    }
    Ok(())
}

/// As [`say_next_step`], for a student who has the chapter open, and needs no command.
pub fn say_next_line(workspace: &Workspace, task: Option<&Task>, spot: Option<Spot>) -> Result<()> {
    if let Some(task) = task {
        say!("\nWork on {}, and save.", place(workspace, task, spot));
    }
    Ok(())
}

fn place(workspace: &Workspace, task: &Task, spot: Option<Spot>) -> String {
    let Spot { place, hole } = spot.unwrap_or_else(|| {
        let (holes, work) = (workspace.course.holes_of(task), workspace.work(task));
        let mut blanks = holes
            .iter()
            .filter(|it| work.unwritten().contains(&it.name));
        Spot::of(workspace, *blanks.next().unwrap_or(&holes[0]))
    });
    match hole.filter(|(_, name)| !name.ends_with(".wgsl")) {
        Some((_, name)) => format!("{place} (`{name}`)"),
        None => place,
    }
}
