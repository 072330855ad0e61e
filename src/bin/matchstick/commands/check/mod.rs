//! `matchstick check`.

mod advice;
mod diagnosis;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::next_step::{Spot, say_next_line, say_next_step};
use crate::build::scratch::Scratch;
use crate::course::Hole;
use crate::course::task::{Task, TaskId};
use crate::course::work::Work;
use crate::style::{bad, good, listed, say};
use crate::verdict::additions::Additions;
use crate::verdict::fault::Fault;
use crate::verdict::judge::{Compiled, Judge};
use crate::verdict::limits;
use crate::verdict::trial::Trial;
use crate::workspace::progress::Progress;
use crate::workspace::{Standing, Workspace};

/// The package that `grade` would build, and the student's earlier code to run it on.
struct Checker<'a> {
    workspace: &'a Workspace<'a>,
    works: BTreeMap<TaskId, Work<'a>>,
    /// The tasks named by `--borrow`.
    borrowed: BTreeSet<TaskId>,
    additions: Additions,
    compiled: Compiled<'a>,
}

/// What prints the last lines, given the task to work on and the place to begin.
type Ending = fn(&Workspace, Option<&Task>, Option<Spot>) -> Result<()>;

/// Tests the chosen tasks, and returns whether they all pass.
pub fn check(
    workspace: &Workspace,
    which: Option<&str>,
    all: bool,
    borrow: &[String],
    is_for_lab: bool,
) -> Result<bool> {
    let ending: Ending = if is_for_lab {
        say_next_line
    } else {
        say_next_step
    };
    let course = workspace.course;
    let borrowed = course.select_all(borrow)?;
    let mut chosen = match which {
        Some(name) => course.select(name)?,
        None if all => course.tasks.iter().collect(),
        None => due(workspace, &borrowed)?,
    };
    chosen.retain(|task| !borrowed.contains(&task.id));
    ensure!(
        !chosen.is_empty(),
        "a borrowed task cannot be checked: name another"
    );
    let works = course
        .tasks
        .iter()
        .map(|task| (task.id, workspace.work(task)));
    let works = BTreeMap::from_iter(works);
    let started = chosen.iter().filter(|task| works[&task.id].is_started());
    let tested = BTreeSet::from_iter(started.clone().map(|task| task.id));
    if tested.is_empty() {
        chosen.iter().for_each(|task| say!("{task}: not started"));
        ending(workspace, Some(chosen[0]), None)?;
        return Ok(false);
    }

    let earlier = BTreeSet::from_iter(started.flat_map(|task| course.prerequisites(task)));
    let is_wanted = |task: &&Task| {
        let is_own = earlier.contains(&task.id) && !borrowed.contains(&task.id);
        tested.contains(&task.id) || (is_own && works[&task.id].has_own_code())
    };
    let additions = additions(workspace, &works);
    let scratch = Scratch::open(&workspace.root, "check")?;
    let judge = Judge {
        course,
        scratch: &scratch,
        limits: None,
        tested: &tested,
        files: &workspace.files,
        additions: &additions,
        say: &|_| {},
    };
    let mut compiled = judge.compile(&Vec::from_iter(course.tasks.iter().filter(is_wanted)))?;
    for trial in &mut compiled.trials {
        trial.runner.use_every_core();
    }
    Checker {
        workspace,
        works,
        borrowed,
        additions,
        compiled,
    }
    .check(&chosen, ending)
}

/// What the student has added, in the files that they have touched and that `grade` would read.
fn additions(workspace: &Workspace, works: &BTreeMap<TaskId, Work>) -> Additions {
    let (course, mut files) = (workspace.course, workspace.files.clone());
    for file in works.values().flat_map(Work::untouched_files) {
        files.remove(file);
    }
    let refused = limits::take_oversized(course, &mut files);
    let mut additions = Additions::find(course, &files);
    additions.unreadable.extend(refused);
    additions
}

/// What plain `check` tests: all that is begun and not done, or else the next task, or else all.
/// With those goes each task that passed on borrowed code which the student has since written.
fn due<'a>(workspace: &Workspace<'a>, borrowed: &BTreeSet<TaskId>) -> Result<Vec<&'a Task>> {
    let standings = workspace.standings()?;
    let progress = Progress::load(&workspace.root)?;
    let is_written = |id: &TaskId| {
        let written = |task| workspace.work(task).unwritten().is_empty();
        !borrowed.contains(id)
            && standings
                .iter()
                .any(|&(task, _)| task.id == *id && written(task))
    };
    let is_due = |(task, standing): &&(&Task, Standing)| match standing {
        Standing::Unchecked | Standing::Failed => !borrowed.contains(&task.id),
        Standing::PassedBorrowing => progress.tasks[&task.id].borrowed.iter().all(is_written),
        _ => false,
    };
    let due: Vec<&Task> = standings
        .iter()
        .filter(is_due)
        .map(|&(task, _)| task)
        .collect();
    Ok(match workspace.next_task()? {
        _ if !due.is_empty() => due,
        Some(next) => vec![next],
        None => workspace.course.tasks.iter().collect(),
    })
}

impl<'a> Checker<'a> {
    fn check(&self, chosen: &[&'a Task], ending: Ending) -> Result<bool> {
        let (mut first_fault, mut first_blank) = (None, None);
        let (mut lent, mut failed) = (BTreeSet::new(), Vec::new());
        for &task in chosen {
            let work = &self.works[&task.id];
            if !work.is_started() {
                say!("{task}: not started");
                first_blank = first_blank.or(Some(task));
                continue;
            }
            let found = self.test(task)?;
            let fault = found.as_ref().or(self.compiled.faults.get(&task.id));
            let mut borrowed = self.workspace.course.prerequisites(task);
            borrowed.retain(|id| self.is_lent(*id));
            match fault {
                Some(fault) => {
                    let remark = self.remark(task, fault, &failed)?;
                    say!("{task}: {} {}{remark}", bad("failed"), fault.cause);
                    failed.push(task.id);
                }
                None if borrowed.is_empty() => say!("{task}: {}", good("passed")),
                None => say!("{task}: {} on borrowed code", good("passed")),
            }
            lent.extend(&borrowed);
            Progress::update(&self.workspace.root, task.id, |record| {
                (record.checked, record.passed) = (Some(work.fingerprint), fault.is_none());
                record.borrowed = borrowed;
            })?;
            // Later failures often follow from the first, so only that one is explained.
            if first_fault.is_none() && fault.is_some() {
                first_fault = Some((task, found));
            }
        }

        let (mut next, mut spot) = (first_blank, None);
        if let Some((task, found)) = first_fault {
            say!();
            if chosen.len() > 1 {
                say!("In task {}:", task.id);
            }
            let fault = found.as_ref().or(self.compiled.faults.get(&task.id));
            let (task, place) = self.explain(task, fault.expect("it has one or the other"))?;
            (next, spot) = (Some(task), place);
        }
        let passed = chosen.iter().filter(|task| !failed.contains(&task.id));
        for change in passed.filter_map(|task| self.works[&task.id].changed_signature()) {
            say!(
                "\nThis is graded with the signature as it came. For `run` and `cargo test`, {change}"
            );
        }
        lent.retain(|id| !failed.contains(id));
        self.say_what_was_borrowed(lent);
        ending(self.workspace, next, spot)?;
        Ok(next.is_none())
    }

    fn is_lent(&self, id: TaskId) -> bool {
        self.borrowed.contains(&id)
            || self.compiled.faults.contains_key(&id)
            || !self.works[&id].unwritten().is_empty()
    }

    fn trial(&self, task: &Task) -> Option<&Trial<'a>> {
        self.compiled.trials.iter().find(|trial| trial.holds(task))
    }

    /// The earlier holes for which `task` runs on the student's code, where that is not the reference.
    fn earlier(&self, task: &Task, trial: &Trial) -> Vec<Hole<'a>> {
        let course = self.workspace.course;
        let (needed, mut holes) = (course.prerequisites(task), course.holes());
        holes.retain(|hole| {
            let work = &self.works[&hole.task.id];
            needed.contains(&hole.task.id)
                && trial.holds(hole.task)
                && work.differs(hole.name)
                && !work.unwritten().contains(&hole.name)
        });
        holes
    }

    /// The test that `task` fails, on the student's earlier code or else as `grade` runs it.
    fn test(&self, task: &Task) -> Result<Option<Fault>> {
        let Some(trial) = self.trial(task) else {
            return Ok(None);
        };
        let earlier = self.earlier(task, trial);
        let mut fault = trial.test(task, &earlier)?;
        if fault.is_none() && !earlier.is_empty() {
            fault = trial.test(task, &[])?;
            if let Some(fault) = &mut fault {
                fault.detail += "\nIt passes on your earlier functions, but is graded on the \
                    reference's. It relies on something that their contracts do not promise.";
            }
        }
        let unwritten = self.works[&task.id].unwritten();
        if let Some(fault) = fault.as_mut().filter(|_| !unwritten.is_empty()) {
            fault.detail += &format!("\nstill to write: {}", listed(unwritten));
        }
        Ok(fault)
    }

    /// `lent` are the tasks that the checked ones build on, and that the reference stood in for.
    fn say_what_was_borrowed(&self, mut lent: BTreeSet<TaskId>) {
        let (borrowed, faults) = (&self.borrowed, &self.compiled.faults);
        let broken = Vec::from_iter(faults.iter().filter(|(id, _)| lent.contains(id)));
        lent.retain(|id| !borrowed.contains(id) && !faults.contains_key(id));
        if !lent.is_empty() {
            let lent = listed(lent);
            say!("\nWhat you have not written of {lent} was borrowed from the reference.");
        }
        if !borrowed.is_empty() {
            let borrowed = listed(borrowed);
            say!("\nAs you asked, {borrowed} was borrowed from the reference.");
        }
        for (id, Fault { cause, .. }) in broken {
            say!(
                "\nTask {id} failed {cause}, so the reference stood in. See `matchstick check {id}`."
            );
        }
    }
}
