//! `matchstick lab`: pages in a browser that run the student's code.
//!
//! The tool serves the pages, and builds the `lab` example on each save. That example does all the
//! computing, in a process for each page, so nothing that the student's code does can end the lab.

mod build;
mod chapters;
mod fault;
mod map;
mod server;
mod worker;

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::build::scratch::Scratch;
use crate::style::say;
use crate::system::files::{self, cannot};
use crate::system::saves::{SETTLING, Saves};
use crate::workspace::Workspace;
use crate::workspace::progress;
use build::Compilation;

/// How often to look for the verdicts of a `check` in another terminal.
const POLLING: Duration = Duration::from_millis(500);

/// What the pages are shown, and what they run.
#[derive(Clone, Default)]
struct State {
    /// It grows with each build, so that a page knows to ask again.
    generation: u64,
    is_building: bool,
    build: Option<Arc<Compilation>>,
    /// The course map.
    tasks: Value,
}

/// Serves the lab until it is interrupted.
pub fn lab(workspace: &Workspace, port: Option<u16>, borrow: &[String]) -> Result<()> {
    let (course, root) = (workspace.course, &workspace.root);
    course.select_all(borrow)?;
    let _only_one = claim(root)?;
    let scratch = Scratch::open(root, "lab")?;
    let workroom = scratch.workroom();
    let (sender, saved) = mpsc::channel();
    let mut saves = Saves::watch(root, move |_| {
        let _ = sender.send(());
    })?;
    let state = Arc::new(Mutex::new(State::default()));
    let port = server::start(course, Arc::clone(&state), port)?;
    say!("http://127.0.0.1:{port}");
    eprintln!("Open that in a browser. It follows your saves, until you press Ctrl-C.");
    // Damaged records are for the pages to report.
    if let Ok(Some(task)) = workspace.next_task() {
        let chapter = task.chapter().replace("book/src/", "book/");
        eprintln!("While it builds, read task {task}: http://127.0.0.1:{port}/{chapter}");
    }

    let verdicts = || fs::read(root.join(progress::FILE)).ok();
    loop {
        state.lock().unwrap().is_building = true;
        let workspace = Workspace::open(course, root);
        let redraw_map = || {
            let tasks = map::tasks(course, workspace.as_ref().ok());
            state.lock().unwrap().tasks = tasks;
        };
        let mut seen = verdicts();
        redraw_map();
        let build = match &workspace {
            Ok(workspace) => Compilation::new(workspace, &scratch, &workroom, borrow),
            Err(error) => Compilation::default().failed(error),
        };
        {
            let mut state = state.lock().unwrap();
            state.generation += 1;
            (state.is_building, state.build) = (false, Some(Arc::new(build)));
        }
        while saved.recv_timeout(POLLING) == Err(RecvTimeoutError::Timeout) {
            if std::mem::replace(&mut seen, verdicts()) != seen {
                redraw_map();
            }
        }
        while saved.recv_timeout(SETTLING).is_ok() {}
        saves.renew()?;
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
