//! `matchstick lab`: the book, the verdicts on a student's tasks, and pages that run their code.
//!
//! The tool serves them all. The `lab` example does the pages' computing, in a process for each, and
//! `matchstick check` gives the verdicts, so nothing that the student's code does can end the lab.

mod build;
mod chapters;
mod fault;
mod map;
mod search;
mod server;
mod state;
mod verdicts;
mod worker;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::build::scratch::Scratch;
use crate::course::Course;
use crate::course::task::TaskId;
use crate::style::say;
use crate::system::files::{self, cannot};
use crate::system::process;
use crate::system::saves::{SETTLING, Saves};
use crate::workspace::Workspace;
use crate::workspace::progress;
use state::Shared;

/// How often to look for the verdicts of a `check` in another terminal.
const POLLING: Duration = Duration::from_millis(500);

/// What the lab's threads have in common.
struct Lab {
    course: Course,
    root: PathBuf,
    /// The tasks named by `--borrow`.
    borrowed: BTreeSet<TaskId>,
    state: Shared,
}

/// Serves the lab of the workspace at `root` until it is interrupted.
pub fn lab(course: Course, root: PathBuf, port: Option<u16>, borrow: &[String]) -> Result<()> {
    let lab = Arc::new(Lab {
        borrowed: course.select_all(borrow)?,
        course,
        root,
        state: Shared::default(),
    });
    let _only_one = claim(&lab.root)?;
    let scratch = Scratch::open(&lab.root, "lab")?;
    let tool = std::env::current_exe().context("cannot find the tool's own program")?;
    let (sender, saved) = mpsc::channel();
    let mut saves = Saves::watch(&lab.root, move |_| {
        let _ = sender.send(());
    })?;
    process::stop_on_signals()?;
    lab.redraw_map();
    let port = server::start(Arc::clone(&lab), port)?;
    say!("http://127.0.0.1:{port}");
    eprintln!("Open that in a browser. It follows your saves, until you press Ctrl-C.");

    let (builder, checker) = (Arc::clone(&lab), Arc::clone(&lab));
    let threads = [
        thread::spawn(move || build::keep_up(&builder, &scratch)),
        thread::spawn(move || verdicts::keep_up(&checker, &tool)),
    ];
    let records = || fs::read(lab.root.join(progress::FILE)).ok();
    let mut seen = records();
    loop {
        let has_failed = threads.iter().any(|thread| thread.is_finished());
        ensure!(!has_failed, "the lab has failed: start it again");
        if saved.recv_timeout(POLLING) != Err(RecvTimeoutError::Timeout) {
            while saved.recv_timeout(SETTLING).is_ok() {}
            saves.renew()?;
            lab.state.change(|state| state.revision += 1);
        } else if std::mem::replace(&mut seen, records()) == seen {
            continue;
        }
        lab.redraw_map();
    }
}

impl Lab {
    /// The workspace as it is now.
    fn workspace(&self) -> Result<Workspace<'_>> {
        Workspace::open(&self.course, &self.root)
    }

    fn redraw_map(&self) {
        let tasks = map::tasks(&self.course, self.workspace().ok().as_ref());
        self.state.change(|state| state.tasks = tasks);
    }
}

/// Makes sure that this is the workspace's only lab, for as long as the file is open.
fn claim(root: &Path) -> Result<File> {
    let folder = root.join("target/matchstick");
    let file =
        files::make_folder(&folder).and_then(|()| Ok(File::create(folder.join("lab.lock"))?));
    let file = file.with_context(|| cannot("write in", &folder))?;
    ensure!(
        file.try_lock().is_ok(),
        "a lab is already running in this workspace: use that one, or stop it with Ctrl-C"
    );
    Ok(file)
}
