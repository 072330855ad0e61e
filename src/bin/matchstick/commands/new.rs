//! `matchstick new`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::course::Course;
use crate::course::starter;
use crate::course::task::Task;
use crate::course::work::Work;
use crate::style::{good, say, strong};
use crate::system::backup;
use crate::system::files::{self, cannot};
use crate::update::base::Base;
use crate::workspace::progress::Progress;

pub fn new(course: &Course, dir: &Path, start: Option<&str>, solved: bool) -> Result<()> {
    let start = start.map_or(Ok(&course.tasks[0]), |name| course.task(name))?;
    let filled = |task: &Task| solved || task.unassigned || task.id < start.id;
    for task in course.tasks.iter().filter(|task| filled(task)) {
        course.may_solve(task)?;
    }
    let contents = starter::workspace(course, filled)?;

    make_empty_folder(dir)?;
    backup::replace(dir, "new", &contents)?;
    for task in course.tasks.iter().filter(|task| filled(task)) {
        let fingerprint = Work::new(course, task, &contents).fingerprint;
        Progress::update(dir, task.id, |record| record.given = Some(fingerprint))?;
    }
    // The marker comes last, so that half a workspace is never taken for a whole one.
    Base::of(course)?.store(dir)?;

    say!(
        "{} a workspace in {}. Go into that folder, and then:\n",
        good("Wrote"),
        dir.display()
    );
    say!("  matchstick lab           read the book, check each save and see your code run");
    if let Some(first) = course.tasks.iter().find(|task| !filled(task)) {
        say!("  matchstick check         test the task that you are on\n");
        say!(
            "{} task {first}, in {}",
            strong("Start with"),
            first.chapter()
        );
    } else {
        say!("  matchstick check --all   test every task: they are all filled in");
    }
    Ok(())
}

pub fn make_empty_folder(dir: &Path) -> Result<()> {
    let name = dir.display();
    ensure!(
        !dir.is_file(),
        "{name} is a file: name a new or empty folder"
    );
    files::make_folder(dir).with_context(|| cannot("create", dir))?;
    let is_empty = fs::read_dir(dir)
        .with_context(|| cannot("read", dir))?
        .next()
        .is_none();
    ensure!(
        is_empty,
        "{name} is not empty, so nothing was written: name a new or empty folder"
    );
    Ok(())
}
