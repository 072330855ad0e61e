//! `matchstick new`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::course::Course;
use crate::files::{self, cannot};
use crate::progress::Progress;
use crate::starter;
use crate::style::{good, say, strong};
use crate::task::Task;
use crate::work::Work;
use crate::workspace::{MARKER, Marker};

pub fn new(course: &Course, dir: &Path, start: Option<&str>, solved: bool) -> Result<()> {
    let first = start.map_or(Ok(&course.tasks[0]), |name| course.task(name))?;
    let filled = |task: &Task| solved || task.id < first.id;
    let mut contents = starter::package(course, filled)?;
    contents.extend(starter::book(course)?);

    let name = dir.display();
    ensure!(
        !dir.is_file(),
        "{name} is a file: name a new or empty folder"
    );
    fs::create_dir_all(dir).with_context(|| cannot("create", dir))?;
    let is_empty = fs::read_dir(dir)
        .with_context(|| cannot("read", dir))?
        .next()
        .is_none();
    ensure!(
        is_empty,
        "{name} is not empty, so nothing was written: name a new or empty folder"
    );
    for (path, text) in &contents {
        files::write(&dir.join(path), text)?;
    }
    for task in course.tasks.iter().filter(|task| filled(task)) {
        let fingerprint = Work::new(course, task, &contents).fingerprint;
        Progress::update(dir, task.id, |record| record.given = Some(fingerprint))?;
    }
    // This comes last, so that half a workspace is never taken for a whole one.
    files::write(&dir.join(MARKER), Marker::text()?)?;

    say!(
        "{} a workspace in {name}. Go into that folder, and then:\n",
        good("Wrote")
    );
    say!(
        "  mdbook serve book --open   read the book (to get mdBook: cargo install mdbook --locked)"
    );
    if solved {
        say!("  matchstick check --all     test every task: they are all filled in");
    } else {
        say!("  matchstick check           test the task that you are on\n");
        say!(
            "{} task {first}, in {}",
            strong("Start with"),
            first.chapter()
        );
    }
    Ok(())
}
