//! Running `matchstick check` on the task that the student is reading, after each save.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::Lab;
use super::state::Attention;
use crate::course::task::TaskId;
use crate::system::files::cannot;
use crate::system::process::Group;

const POLLING: Duration = Duration::from_millis(20);

#[derive(Clone, Serialize)]
pub struct Verdict {
    revision: u64,
    passed: bool,
    /// What `check` printed.
    report: String,
}

/// Never returns. `tool` is this program.
pub fn keep_up(lab: &Lab, tool: &Path) {
    loop {
        let (id, revision) = lab.state.wait_for(|state| {
            let Attention::Task(id) = state.attention else {
                return None;
            };
            let checked = state.verdicts.get(&id).map(|verdict| verdict.revision);
            (checked != Some(state.revision)).then_some((id, state.revision))
        });
        let outcome = check(lab, tool, id, revision).transpose();
        if let Some(outcome) = outcome {
            let (passed, report) = outcome.unwrap_or_else(|error| (false, format!("{error:#}")));
            let verdict = Verdict {
                revision,
                passed,
                report,
            };
            // The map first, so that no page has the new verdict beside the old standing.
            lab.redraw_map();
            (lab.state).change(|state| drop(state.verdicts.insert(id, verdict)));
        }
    }
}

/// Whether the task passed, and the report. There is neither if another save comes first.
fn check(lab: &Lab, tool: &Path, id: TaskId, revision: u64) -> Result<Option<(bool, String)>> {
    let (report, progress) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let mut command = Command::new(tool);
    command.args(["check", "--for-lab", &id.to_string()]);
    for other in lab.borrowed.iter().filter(|&&other| other != id) {
        command.args(["--borrow", &other.to_string()]);
    }
    command.current_dir(&lab.root).env("NO_COLOR", "1");
    command.stdin(Stdio::null());
    command.stdout(report.reopen()?).stderr(progress.reopen()?);
    let mut group = Group::spawn(&mut command).with_context(|| cannot("run", tool))?;
    while lab.state.read().revision == revision {
        if let Some(status) = group.0.try_wait()? {
            // With any other status it has stopped short, and has said why on stderr.
            let is_whole = matches!(status.code(), Some(0 | 1));
            let said = fs::read(if is_whole { &report } else { &progress })?;
            let said = String::from_utf8_lossy(&said).trim_end().to_owned();
            return Ok(Some((status.success(), said)));
        }
        thread::sleep(POLLING);
    }
    Ok(None)
}
