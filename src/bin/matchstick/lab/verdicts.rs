//! Running `matchstick check` on the task that the student is reading, after each save.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::Lab;
use super::state::Attention;
use crate::course::select::check_arguments;
use crate::course::task::TaskId;
use crate::system::files::cannot;
use crate::system::process::Group;

const POLLING: Duration = Duration::from_millis(20);
/// Two chapters that are both in sight take the attention in turn, more often than this.
const ABSENCE: Duration = Duration::from_secs(1);

#[derive(Serialize)]
pub struct Verdict {
    revision: u64,
    /// `None` if `check` could not finish.
    passed: Option<bool>,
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
        (lab.state).change(|state| state.checking = Some(Instant::now()));
        let outcome = check(lab, tool, id, revision);
        lab.state.change(|state| state.checking = None);
        let (passed, report) = match outcome {
            Ok(None) => continue,
            Ok(Some((passed, report))) => (Some(passed), report),
            Err(error) => (None, format!("{error:#}\n\nSave to try again.")),
        };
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

/// Whether the task passed, and the report. There is neither if the student first saves again, or
/// turns to another task.
fn check(lab: &Lab, tool: &Path, id: TaskId, revision: u64) -> Result<Option<(bool, String)>> {
    let (report, complaint) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let mut command = Command::new(tool);
    command.args(["check", "--for-lab"]);
    command.args(check_arguments(Some(id), &lab.borrowed));
    command.current_dir(&lab.root).env("NO_COLOR", "1");
    command.stdin(Stdio::null());
    command.stdout(report.reopen()?).stderr(complaint.reopen()?);
    let mut group = Group::spawn(&mut command).with_context(|| cannot("run", tool))?;
    let mut wanted = Instant::now();
    while lab.state.read().revision == revision && wanted.elapsed() < ABSENCE {
        if let Some(status) = group.leader.try_wait()? {
            let text =
                |file| fs::read(file).map(|it| String::from_utf8_lossy(&it).trim_end().to_owned());
            // With any other status it has stopped short, and has said why on stderr.
            ensure!(matches!(status.code(), Some(0 | 1)), text(&complaint)?);
            return Ok(Some((status.success(), text(&report)?)));
        }
        thread::sleep(POLLING);
        if !matches!(lab.state.read().attention, Attention::Task(other) if other != id) {
            wanted = Instant::now();
        }
    }
    Ok(None)
}
