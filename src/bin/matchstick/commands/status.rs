//! `matchstick status`.

use anyhow::Result;

use super::say_next_step;
use crate::style::{bad, good, say};
use crate::workspace::{Standing, Workspace};

pub fn status(workspace: &Workspace) -> Result<()> {
    let standings = workspace.standings()?;
    let width = standings
        .iter()
        .map(|(task, _)| task.to_string().len())
        .max()
        .unwrap_or(0);
    for module in standings.chunk_by(|a, b| a.0.id.module == b.0.id.module) {
        for (task, standing) in module {
            let words = match standing {
                Standing::NotStarted => "not started".into(),
                Standing::Unchecked => "changed, not checked".into(),
                Standing::Failed => bad("failed"),
                Standing::Passed => good("passed"),
                Standing::Given => "given".into(),
            };
            say!(
                "{task:width$}  {:8}  {:2} points  {words}",
                task.kind,
                task.points
            );
        }
        say!();
    }
    let own = || {
        standings
            .iter()
            .filter(|(_, standing)| *standing != Standing::Given)
    };
    let passed = || own().filter(|(_, standing)| *standing == Standing::Passed);
    let earned: u32 = passed().map(|(task, _)| task.points).sum();
    let possible: u32 = own().map(|(task, _)| task.points).sum();
    say!(
        "You have passed {} of {} tasks, for {earned} of {possible} points.",
        passed().count(),
        own().count()
    );
    say_next_step(workspace, None)
}
