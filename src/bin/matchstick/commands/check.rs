//! `matchstick check`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::say_next_step;
use crate::progress::Progress;
use crate::runner::{self, Runner};
use crate::scratch::{Diagnostic, Scratch, summary};
use crate::style::{bad, good, indented, listed, say, strong};
use crate::task::{Task, TaskId};
use crate::work::Work;
use crate::workspace::{Standing, Workspace};

/// Why a task fails: a few words for its line, and the detail.
struct Fault {
    headline: String,
    detail: String,
}

impl Fault {
    fn new(headline: impl Into<String>, detail: String) -> Self {
        Self {
            headline: headline.into(),
            detail,
        }
    }
}

/// Tests the chosen tasks, and returns whether they all pass.
pub fn check(workspace: &Workspace, which: Option<&str>, all: bool) -> Result<bool> {
    let course = workspace.course;
    let chosen = match which {
        Some(name) => course.select(name)?,
        None if all => course.tasks.iter().collect(),
        None => due(workspace)?,
    };
    let works: Vec<Work> = course
        .tasks
        .iter()
        .map(|task| workspace.work(task))
        .collect();
    let chosen: Vec<&Work> = works
        .iter()
        .filter(|work| chosen.iter().any(|task| task.id == work.task.id))
        .collect();
    let started: Vec<TaskId> = chosen
        .iter()
        .filter(|work| work.is_started())
        .map(|work| work.task.id)
        .collect();

    let scratch = Scratch::open(&workspace.root, "check")?;
    let mut set_aside = BTreeMap::new();
    let mut runner = None;
    if !started.is_empty() {
        match build(workspace, &scratch, &works, &started, &mut set_aside)? {
            Ok(built) => runner = Some(built),
            Err(errors) => {
                say!(
                    "{}\n\n{}",
                    bad("The workspace does not compile."),
                    indented(&errors)
                );
                say!(
                    "\n{} fix that, then run `matchstick check` again.",
                    strong("Next:")
                );
                return Ok(false);
            }
        }
    }

    let mut failures = Vec::new();
    for work in &chosen {
        let task = work.task;
        let Some(runner) = runner.as_ref().filter(|_| work.is_started()) else {
            say!("{task}: not started");
            failures.push((task, None));
            continue;
        };
        let fault = match set_aside.remove(&task.id) {
            Some(fault) => Some(fault),
            None => test(workspace, runner, work)?,
        };
        match &fault {
            Some(fault) => say!("{task}: {} {}", bad("failed"), fault.headline),
            None => say!("{task}: {}", good("passed")),
        }
        Progress::update(&workspace.root, task.id, |record| {
            (record.checked, record.passed) = (Some(work.fingerprint), fault.is_none());
        })?;
        failures.extend(fault.map(|fault| (task, Some(fault))));
    }

    // Later failures often follow from the first, so only that one is explained.
    let first = failures
        .iter()
        .find(|(_, fault)| fault.is_some())
        .or(failures.first());
    if let Some((task, Some(fault))) = first {
        let heading = if chosen.len() > 1 {
            format!("In task {}:\n", task.id)
        } else {
            String::new()
        };
        say!("\n{heading}{}", indented(&fault.detail));
    }
    say_what_was_borrowed(workspace, &works, &started, &set_aside);
    say_next_step(workspace, first.map(|(task, _)| *task))?;
    Ok(failures.is_empty())
}

/// What plain `check` tests: all that is begun and not done, or else the next task, or else all.
fn due<'a>(workspace: &Workspace<'a>) -> Result<Vec<&'a Task>> {
    let mut standings = workspace.standings()?;
    standings.retain(|(_, standing)| matches!(standing, Standing::Unchecked | Standing::Failed));
    Ok(match workspace.next_task()? {
        None => workspace.course.tasks.iter().collect(),
        Some(next) if standings.is_empty() => vec![next],
        Some(_) => standings.into_iter().map(|(task, _)| task).collect(),
    })
}

/// Builds the tests on the student's code, borrowing the earlier holes that are blank. A task whose
/// files do not compile is replaced by the reference, and noted in `set_aside`. Errors that are no
/// task's come back as text.
fn build(
    workspace: &Workspace,
    scratch: &Scratch,
    works: &[Work],
    tested: &[TaskId],
    set_aside: &mut BTreeMap<TaskId, Fault>,
) -> Result<Result<Runner, String>> {
    let mut package = workspace.files.clone();
    for work in works {
        let id = work.task.id;
        // Tests that will not run would take longer to compile than the student's change.
        if !tested.contains(&id) {
            package.insert(work.task.test_file(), Vec::new());
        }
        if let Some(problem) = work.missing_part() {
            let advice =
                format!("{problem}\n`matchstick reset {id}` restores it, and keeps a backup.");
            set_aside.insert(id, Fault::new("because part of it is gone", advice));
        } else if Some(&id) < tested.last() && !tested.contains(&id) {
            work.borrow_into(&mut package);
        }
    }
    loop {
        let (aside, kept): (Vec<&Work>, _) = works
            .iter()
            .partition(|work| set_aside.contains_key(&work.task.id));
        aside.iter().for_each(|work| work.set_aside(&mut package));
        scratch.fill(&package)?;
        let build = scratch.build(runner::TARGET)?;
        if build.errors.is_empty() {
            return Runner::new(&build.program.context("cargo built no tests")?).map(Ok);
        }
        let mut blamed: Vec<_> = kept
            .iter()
            .filter_map(|work| Some((work.task.id, work.changed_signature()?)))
            .collect();
        if blamed.is_empty() {
            blamed.extend(kept.iter().filter_map(|work| {
                let is_own = |error: &&Diagnostic| {
                    error
                        .place()
                        .is_some_and(|(file, _)| work.task.files().any(|own| own == file))
                };
                let own = summary(build.errors.iter().filter(is_own));
                (!own.is_empty()).then_some((work.task.id, own))
            }));
        }
        if blamed.is_empty() {
            return Ok(Err(summary(&build.errors)));
        }
        set_aside.extend(
            blamed
                .into_iter()
                .map(|(id, detail)| (id, Fault::new("to compile", detail))),
        );
    }
}

fn test(workspace: &Workspace, runner: &Runner, work: &Work) -> Result<Option<Fault>> {
    if let Some(problem) = work.forbidden_use() {
        return Ok(Some(Fault::new("by using a forbidden name", problem)));
    }
    let source = workspace
        .files
        .get(&work.task.test_file())
        .map(|bytes| String::from_utf8_lossy(bytes));
    let tests = runner.tests(work.task, &source.unwrap_or_default())?;
    Ok(runner.first_failure(&tests, &[])?.map(|failure| {
        let headline = format!(
            "test {} of {}, {}",
            failure.passed + 1,
            tests.len(),
            failure.test
        );
        let left = match work.unwritten() {
            names if names.is_empty() => String::new(),
            names => format!("\nstill to write: {}", listed(names)),
        };
        Fault::new(headline, failure.report.trim_end().to_owned() + &left)
    }))
}

fn say_what_was_borrowed(
    workspace: &Workspace,
    works: &[Work],
    tested: &[TaskId],
    set_aside: &BTreeMap<TaskId, Fault>,
) {
    let is_tested = |work: &&Work| tested.contains(&work.task.id);
    let needed: Vec<TaskId> = works
        .iter()
        .filter(is_tested)
        .flat_map(|work| workspace.course.prerequisites(work.task))
        .collect();
    let borrowed = works.iter().filter(|work| {
        needed.contains(&work.task.id) && !is_tested(work) && !work.unwritten().is_empty()
    });
    let borrowed = listed(borrowed.map(|work| work.task.id));
    if !borrowed.is_empty() {
        say!("\nWhat you have not written of {borrowed} was borrowed from the reference.");
    }
    for (id, fault) in set_aside {
        say!(
            "\nTask {id} failed {}, so the reference stood in. See `matchstick check {id}`.",
            fault.headline
        );
    }
}
