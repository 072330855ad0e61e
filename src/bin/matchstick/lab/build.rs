//! Building the `lab` example on the student's code, and putting a page's request to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anstream::adapter::strip_str;
use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Lab;
use super::state::Attention;
use super::worker::{Worker, WorkerFailure};
use crate::build::assembly::Assembly;
use crate::build::scratch::Scratch;
use crate::build::switch::{self, Version};
use crate::course::Course;
use crate::course::pages::PAGES;
use crate::course::task::TaskId;
use crate::system::process::Group;

const TARGET: &[&str] = &["--example=lab", "--features=projects"];
/// A check that takes this long needs cargo. One of a task that is not started does not.
const CHECK_PATIENCE: Duration = Duration::from_millis(500);

/// The text of each of a page's controls.
pub type Controls = BTreeMap<String, String>;

#[derive(Default, Serialize)]
pub struct Compilation {
    revision: u64,
    /// What does not compile.
    problems: Vec<Problem>,
    /// Each task for which the reference stands in, wholly or in part, and why.
    borrowed: BTreeMap<TaskId, &'static str>,
    /// `None` if nothing could be built.
    #[serde(skip)]
    pub program: Option<Program>,
}

#[derive(Serialize)]
struct Problem {
    headline: String,
    detail: String,
}

pub struct Program {
    /// A worker for each page, which is started when it is first needed.
    workers: BTreeMap<String, Mutex<Option<Worker>>>,
    /// A copy, since the next build replaces the original.
    path: PathBuf,
    _folder: TempDir,
    /// The setting of the switch that runs all of the student's code.
    versions: String,
    borrowed_files: BTreeSet<String>,
    /// The tasks in which the student's code is run, and differs from the reference.
    pub suspects: Vec<Suspect>,
}

pub struct Suspect {
    pub id: TaskId,
    pub files: Vec<String>,
    /// The setting of the switch that runs the student's code up to this task, and no further.
    pub versions: String,
}

/// Builds once at the start, and then whenever an open page is out of date. It never returns.
pub fn keep_up(lab: &Lab, scratch: &Scratch) {
    // Whatever goes wrong here does so again below, and is reported.
    let _ = warm_up(lab, scratch);
    loop {
        let revision = lab.state.wait_for(|state| {
            let is_due = state.build.as_ref().is_none_or(|build| {
                build.revision != state.revision && state.attention == Attention::Pages
            });
            is_due.then_some(state.revision)
        });
        let mut build = Compilation {
            revision,
            ..Compilation::default()
        };
        if let Err(error) = build.compile(lab, scratch) {
            let headline = "The workspace does not compile.";
            build.add_problem(headline.into(), &format!("{error:#}"));
        }
        (lab.state).change(|state| state.build = Some(Arc::new(build)));
    }
}

/// Does the work of the long first build. Cargo runs one build at a time, so this stops for each check.
fn warm_up(lab: &Lab, scratch: &Scratch) -> Result<()> {
    let workspace = lab.workspace()?;
    Assembly::new(&workspace, lab.borrowed.clone())?.fill(
        scratch,
        &mut workspace.files.clone(),
        None,
    )?;
    let is_in_the_way = || {
        let state = lab.state.read();
        let waits = (state.checking).is_some_and(|since| since.elapsed() > CHECK_PATIENCE);
        waits && state.attention != Attention::Pages
    };
    loop {
        let mut cargo = scratch.cargo(&[&["build"], TARGET].concat());
        let mut cargo = Group::spawn(cargo.stderr(Stdio::null()))?;
        while !is_in_the_way() {
            if cargo.leader.try_wait()?.is_some() {
                return Ok(());
            }
            thread::sleep(CHECK_PATIENCE / 5);
        }
        drop(cargo);
        (lab.state).wait_for(|state| state.checking.is_none().then_some(()));
    }
}

impl Compilation {
    fn add_problem(&mut self, headline: String, detail: &str) {
        let detail = strip_str(detail).to_string();
        self.problems.push(Problem { headline, detail });
    }

    fn compile(&mut self, lab: &Lab, scratch: &Scratch) -> Result<()> {
        let (course, workspace) = (&lab.course, lab.workspace()?);
        let mut assembly = Assembly::new(&workspace, lab.borrowed.clone())?;
        let built = assembly.build(scratch, workspace.files.clone(), TARGET, None)?;
        for (id, fault) in &assembly.set_aside {
            let (task, why) = (assembly.work(*id).task, &fault.headline);
            let headline = format!("Task {task} fails {why}, so it is borrowed for now.");
            self.add_problem(headline, &fault.detail);
        }
        for work in (assembly.works.iter()).filter(|work| assembly.is_lent(work.task.id)) {
            let why = match work.task.id {
                id if assembly.set_aside.contains_key(&id) => "does not compile",
                id if assembly.borrowed.contains(&id) => "set aside by --borrow",
                _ if work.is_started() => "partly written",
                _ => "not written",
            };
            self.borrowed.insert(work.task.id, why);
        }
        let built = built.map_err(|errors| anyhow!(errors))?;
        self.program = Some(Program::new(course, &assembly, scratch, &built)?);
        Ok(())
    }
}

impl Program {
    fn new(course: &Course, assembly: &Assembly, scratch: &Scratch, built: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch.workroom())?;
        let path = scratch.keep(built, folder.path())?;

        let own = assembly
            .switched
            .iter()
            .filter(|&&hole| assembly.lend(hole) == Version::Own);
        let own: BTreeSet<TaskId> = own.map(|hole| hole.task.id).collect();
        let suspect = |id: TaskId| {
            let task = assembly.work(id).task;
            Suspect {
                id,
                files: task.files().map(String::from).collect(),
                versions: switch::setting(course, |hole| match hole.task.id <= id {
                    true => assembly.lend(hole),
                    false => Version::Reference,
                }),
            }
        };
        let lent = course.holes().into_iter().filter(|&hole| {
            assembly.lend(hole) == Version::Reference
                || assembly.set_aside.contains_key(&hole.task.id)
        });
        Ok(Self {
            workers: PAGES
                .iter()
                .map(|page| (page.name(), Mutex::default()))
                .collect(),
            path,
            _folder: folder,
            versions: switch::setting(course, |hole| assembly.lend(hole)),
            borrowed_files: lent.map(|hole| hole.file.into()).collect(),
            suspects: own.into_iter().map(suspect).collect(),
        })
    }

    /// What `page`, which must be one of [`PAGES`], should show. After a failure its worker is replaced.
    pub fn ask(&self, page: &str, settings: &Controls) -> Result<Value, WorkerFailure> {
        let mut slot = self.workers[page].lock().unwrap();
        let mut worker = slot
            .take()
            .map_or_else(|| Worker::start(&self.path, &self.versions), Ok)?;
        let answer = worker.ask(&self.request(page, settings, false))?;
        *slot = Some(worker);
        Ok(answer)
    }

    /// The named values behind what `page` shows, from a fresh worker with these `versions` of the holes.
    pub fn facts(
        &self,
        versions: &str,
        page: &str,
        settings: &Controls,
    ) -> Result<Vec<(String, Value)>, WorkerFailure> {
        let request = self.request(page, settings, true);
        let mut answer = Worker::start(&self.path, versions)?.ask(&request)?;
        Ok(serde_json::from_value(answer["facts"].take()).map_err(std::io::Error::from)?)
    }

    fn request(&self, page: &str, settings: &Controls, is_for_facts: bool) -> Value {
        let borrowed = &self.borrowed_files;
        json!({ "page": page, "settings": settings, "borrowed": borrowed, "is_for_facts": is_for_facts })
    }
}
