//! One build of the `lab` example on the student's code, and putting a page's request to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anstream::adapter::strip_str;
use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::worker::{Worker, WorkerFailure};
use crate::build::assembly::Assembly;
use crate::build::scratch::Scratch;
use crate::build::switch::{self, Version};
use crate::course::Course;
use crate::course::pages::PAGES;
use crate::course::task::TaskId;
use crate::system::files::cannot;
use crate::workspace::Workspace;

/// The text of each of a page's controls.
pub type Controls = BTreeMap<String, String>;

/// The tasks whose code each page may run, by the page's name.
type Calls = BTreeMap<String, BTreeSet<TaskId>>;

#[derive(Default, Serialize)]
pub struct Compilation {
    /// What does not compile.
    problems: Vec<Problem>,
    /// For each page, which of its tasks the reference stands in for, wholly or in part.
    borrowed: BTreeMap<String, Vec<TaskId>>,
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
    pub name: String,
    pub files: Vec<String>,
    /// The pages that may call it.
    pub pages: Vec<String>,
    /// The setting of the switch that runs the student's code up to this task, and no further.
    pub versions: String,
}

impl Compilation {
    /// Whatever goes wrong becomes one of the build's problems.
    pub fn new(
        workspace: &Workspace,
        scratch: &Scratch,
        workroom: &Path,
        borrow: &[String],
    ) -> Self {
        let mut build = Self::default();
        match build.compile(workspace, scratch, workroom, borrow) {
            Ok(()) => build,
            Err(error) => build.failed(&error),
        }
    }

    pub fn failed(mut self, error: &anyhow::Error) -> Self {
        self.add_problem(
            "The workspace does not compile.".into(),
            &format!("{error:#}"),
        );
        self
    }

    fn add_problem(&mut self, headline: String, detail: &str) {
        let detail = strip_str(detail).to_string();
        self.problems.push(Problem { headline, detail });
    }

    fn compile(
        &mut self,
        workspace: &Workspace,
        scratch: &Scratch,
        workroom: &Path,
        borrow: &[String],
    ) -> Result<()> {
        let course = workspace.course;
        let mut assembly = Assembly::new(workspace, borrow)?;
        let built = assembly.build(
            scratch,
            workspace.files.clone(),
            &["--example=lab", "--features=projects"],
            None,
        )?;
        for (id, fault) in &assembly.set_aside {
            let (task, why) = (assembly.work(*id).task, &fault.headline);
            let headline = format!("Task {task} fails {why}, so it is borrowed for now.");
            self.add_problem(headline, &fault.detail);
        }
        let calls: Calls = PAGES
            .iter()
            .map(|page| (page.name(), page.tasks(course)))
            .collect();
        for (page, tasks) in &calls {
            let lent = tasks.iter().copied().filter(|&id| assembly.is_lent(id));
            self.borrowed.insert(page.clone(), lent.collect());
        }
        let built = built.map_err(|errors| anyhow!(errors))?;
        self.program = Some(Program::new(course, &assembly, &calls, workroom, &built)?);
        Ok(())
    }
}

impl Program {
    fn new(
        course: &Course,
        assembly: &Assembly,
        calls: &Calls,
        workroom: &Path,
        built: &Path,
    ) -> Result<Self> {
        let folder = tempfile::tempdir_in(workroom)?;
        let path = folder.path().join(built.file_name().unwrap_or_default());
        std::fs::copy(built, &path).with_context(|| cannot("write", &path))?;

        let own = assembly
            .switched
            .iter()
            .filter(|&&hole| assembly.lend(hole) == Version::Own);
        let own: BTreeSet<TaskId> = own.map(|hole| hole.task.id).collect();
        let suspect = |id: TaskId| {
            let task = assembly.work(id).task;
            let pages = calls.iter().filter(|(_, tasks)| tasks.contains(&id));
            Suspect {
                name: task.to_string(),
                files: task.files().map(String::from).collect(),
                pages: pages.map(|(page, _)| page.clone()).collect(),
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
        let answer = worker.ask(&self.request(page, settings))?;
        *slot = Some(worker);
        Ok(answer)
    }

    /// Whether the same request fails in a fresh worker, with other `versions` of the holes.
    pub fn fails_with(&self, versions: &str, page: &str, settings: &Controls) -> bool {
        let worker = Worker::start(&self.path, versions);
        let answer = worker.and_then(|mut worker| worker.ask(&self.request(page, settings)));
        answer.is_err()
    }

    fn request(&self, page: &str, settings: &Controls) -> Value {
        json!({ "page": page, "settings": settings, "borrowed": self.borrowed_files })
    }
}
