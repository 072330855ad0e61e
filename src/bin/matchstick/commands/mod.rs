//! The commands, apart from `grade`, `lab` and `audit`, which have modules of their own.

mod check;
mod class;
mod doctor;
mod gradescope;
mod help;
mod new;
mod reset;
mod run;
mod status;
mod update;
mod watch;

pub use check::check;
pub use class::{class, rubric};
pub use doctor::doctor;
pub use gradescope::gradescope;
pub use help::{hint, solution};
pub use new::new;
pub use reset::reset;
pub use run::run;
pub use status::status;
pub use update::update;
pub use watch::watch;

use anyhow::Result;

use crate::course::task::Task;
use crate::style::{listed, say, strong};
use crate::workspace::Workspace;

/// Says what to do about `task`, or about the next task if none is given.
fn say_next_step(workspace: &Workspace, task: Option<&Task>) -> Result<()> {
    let next = strong("Next:");
    let Some(task) = task.or(workspace.next_task()?) else {
        say!("\n{next} every task is done. Train a network on your library: matchstick run images");
        return Ok(());
    };
    let (id, chapter, files) = (task.id, task.chapter(), listed(task.files()));
    let is_started = workspace.work(task).is_started();
    let files = match task.holes.len() {
        1 | 2 => files,
        _ if is_started => "the part that the report names (its chapter lists the files)".into(),
        _ => "what its chapter lists".into(),
    };
    if is_started {
        say!("\n{next} work on {files}, then run `matchstick check {id}`.");
        say!("Stuck? Run `matchstick hint {id}`, or go back to {chapter}.");
    } else {
        say!("\n{next} task {task} ({}).", task.kind);
        say!("Read {chapter}, fill in {files}, then run `matchstick check {id}`.");
    }
    Ok(())
}
