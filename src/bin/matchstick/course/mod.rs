//! The course: the finished library, its tests, the tasks and the book.

pub mod book;
pub mod class;
pub mod pages;
pub mod starter;
pub mod suggest;
pub mod task;
pub mod work;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use include_dir::{Dir, DirEntry, include_dir};

use self::class::Class;
use self::task::{Holes, Kind, Task, TaskId};
use crate::source::Source;
use crate::system::files::{Tree, read_tree};

/// Lists each folder and file of the course once, for both the embedded copy and a checkout.
macro_rules! contents {
    ([$($folder:literal => $full:tt),*], [$($file:literal),*]) => {
        static FOLDERS: &[(&str, Dir)] = &[$(($folder, include_dir!($full))),*];
        static FILES: &[(&str, &str)] = &[$(($file, include_str!(concat!("../../../../", $file)))),*];
    };
}

contents!(
    [
        "book/src" => "$CARGO_MANIFEST_DIR/book/src",
        "examples" => "$CARGO_MANIFEST_DIR/examples",
        "src" => "$CARGO_MANIFEST_DIR/src",
        "tasks" => "$CARGO_MANIFEST_DIR/tasks",
        "template" => "$CARGO_MANIFEST_DIR/template",
        "tests/course" => "$CARGO_MANIFEST_DIR/tests/course"
    ],
    [
        "Cargo.lock",
        "LICENSE-APACHE",
        "LICENSE-MIT",
        "benches/kernels.rs",
        "book/book.css",
        "book/book.toml"
    ]
);

pub struct Course {
    pub files: Tree,
    /// In the order in which they are done.
    pub tasks: Vec<Task>,
    /// The checkout that the files were read from, if they were.
    pub checkout: Option<PathBuf>,
    /// The course file that it was fitted to, if any.
    pub class: Option<Class>,
    /// The parsed reference for each file that has holes.
    references: Tree<Source>,
}

/// One function or kernel that a task leaves to the student.
#[derive(Clone, Copy)]
pub struct Hole<'a> {
    /// Its place among all the course's holes.
    pub number: usize,
    pub task: &'a Task,
    pub file: &'a str,
    pub name: &'a str,
}

impl std::fmt::Display for Hole<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (task {})", self.name, self.task.id)
    }
}

impl Course {
    /// The course as it was when this tool was built.
    pub fn embedded() -> Result<Self> {
        let mut files: Tree<Vec<u8>> = FILES
            .iter()
            .map(|&(path, text)| (path.into(), text.into()))
            .collect();
        for (folder, dir) in FOLDERS {
            let mut entries: Vec<&DirEntry> = dir.entries().iter().collect();
            while let Some(entry) = entries.pop() {
                let path = format!("{folder}/{}", entry.path().display()).replace('\\', "/");
                entries.extend(entry.children());
                if let (Some(file), false) = (entry.as_file(), path.contains("/.")) {
                    files.insert(path, file.contents().into());
                }
            }
        }
        Self::new(files, None)
    }

    /// The checkout around the current folder, or else the embedded course.
    pub fn nearest() -> Result<Self> {
        let here = std::env::current_dir()?;
        let Some(root) = here
            .ancestors()
            .find(|dir| dir.join("template/manifest.toml").is_file())
        else {
            return Self::embedded();
        };
        let entries = FOLDERS
            .iter()
            .map(|entry| entry.0)
            .chain(FILES.iter().map(|entry| entry.0));
        Self::new(
            read_tree(root, &entries.collect::<Vec<_>>())?,
            Some(root.to_owned()),
        )
    }

    fn new(bytes: Tree<Vec<u8>>, checkout: Option<PathBuf>) -> Result<Self> {
        let mut course = Self {
            files: Tree::new(),
            tasks: Vec::new(),
            checkout,
            class: None,
            references: Tree::new(),
        };
        for (path, contents) in bytes {
            let text =
                String::from_utf8(contents).with_context(|| format!("{path} is not text"))?;
            if let Some(id) = path
                .strip_prefix("tasks/")
                .and_then(|rest| rest.strip_suffix("/task.toml"))
            {
                course
                    .tasks
                    .push(Task::parse(id, &text).with_context(|| path.clone())?);
            }
            course.files.insert(path, text);
        }
        course.tasks.sort_by_key(|task| task.id);
        ensure!(!course.tasks.is_empty(), "the course has no tasks");
        for task in &course.tasks {
            let context = || format!("tasks/{}/task.toml", task.id);
            course.validate(task).with_context(context)?;
            for holes in &task.holes {
                let source = course
                    .parse_holes(&holes.file, &holes.functions)
                    .with_context(context)?;
                course.references.insert(holes.file.clone(), source);
            }
        }
        Ok(course)
    }

    fn validate(&self, task: &Task) -> Result<()> {
        let names: BTreeSet<&str> = task.functions().collect();
        ensure!(!names.is_empty(), "it has no holes");
        ensure!(
            names.len() == task.functions().count(),
            "two of its functions have one name"
        );
        for &id in &task.requires {
            ensure!(id < task.id, "it requires {id}, which is not earlier");
            let elective = self
                .tasks
                .iter()
                .any(|other| other.id == id && other.kind == Kind::Elective);
            ensure!(
                task.kind == Kind::Elective || !elective,
                "it is core, but requires elective {id}"
            );
        }
        Ok(())
    }

    fn parse_holes(&self, file: &str, functions: &[String]) -> Result<Source> {
        // So a file that does not compile costs one task, and `reset` can replace whole files.
        ensure!(
            !self.references.contains_key(file),
            "{file} already holds a task's holes"
        );
        let source = Source::read(file, self.file(file)?).with_context(|| file.to_owned())?;
        for name in functions {
            let count = source
                .functions
                .iter()
                .filter(|function| function.name == *name)
                .count();
            ensure!(count == 1, "{file} has {count} functions called `{name}`");
        }
        Ok(source)
    }

    pub fn file(&self, path: &str) -> Result<&str> {
        Ok(self
            .files
            .get(path)
            .with_context(|| format!("the course has no file {path}"))?)
    }

    /// The finished version of one of a task's files.
    pub fn reference(&self, file: &str) -> &Source {
        &self.references[file]
    }

    /// Every hole, in the order of the tasks.
    pub fn holes(&self) -> Vec<Hole<'_>> {
        let mut all = Vec::new();
        for task in &self.tasks {
            for Holes { file, functions } in &task.holes {
                for name in functions {
                    let number = all.len();
                    all.push(Hole {
                        number,
                        task,
                        file,
                        name,
                    });
                }
            }
        }
        all
    }

    pub fn task(&self, name: &str) -> Result<&Task> {
        let guess = || suggest::task(name, &self.tasks);
        let id = TaskId::from_str(name).map_err(|error| anyhow!("{error}{}", guess()))?;
        let found = self.tasks.iter().find(|task| task.id == id);
        found.with_context(|| format!("there is no task {id}: {}{}", self.extent(), guess()))
    }

    /// The task called `name`, or all those of the module called that.
    pub fn select(&self, name: &str) -> Result<Vec<&Task>> {
        let Ok(module) = name.parse::<u32>() else {
            return Ok(vec![self.task(name)?]);
        };
        let tasks: Vec<&Task> = self
            .tasks
            .iter()
            .filter(|task| task.id.module == module)
            .collect();
        if tasks.is_empty() {
            let guess = suggest::task(name, &self.tasks);
            bail!("there is no module {module}: {}{guess}", self.extent());
        }
        Ok(tasks)
    }

    /// All the tasks that any of `names` selects.
    pub fn select_all(&self, names: &[String]) -> Result<BTreeSet<TaskId>> {
        let mut ids = BTreeSet::new();
        for name in names {
            ids.extend(self.select(name)?.iter().map(|task| task.id));
        }
        Ok(ids)
    }

    fn extent(&self) -> String {
        let modules = self.tasks.chunk_by(|a, b| a.id.module == b.id.module);
        let spans =
            modules.map(|tasks| format!("{} to {}", tasks[0].id, tasks[tasks.len() - 1].id));
        format!("the tasks are {}", crate::style::listed(spans))
    }

    /// The tasks that `task` requires, directly or not.
    pub fn prerequisites(&self, task: &Task) -> BTreeSet<TaskId> {
        let mut found: BTreeSet<TaskId> = task.requires.iter().copied().collect();
        for earlier in self.tasks.iter().rev() {
            if found.contains(&earlier.id) {
                found.extend(&earlier.requires);
            }
        }
        found
    }
}
