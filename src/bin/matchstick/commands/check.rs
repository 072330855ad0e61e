//! `matchstick check`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::say_next_step;
use crate::build::assembly::{Assembly, Fault};
use crate::build::runner::{self, Failure, Runner};
use crate::build::scratch::Scratch;
use crate::build::switch::{self, Version};
use crate::course::Hole;
use crate::course::task::{Task, TaskId};
use crate::style::{bad, good, indented, listed, say, strong};
use crate::verdict::blame::Case;
use crate::verdict::entry::refusals;
use crate::workspace::progress::Progress;
use crate::workspace::{Standing, Workspace};

/// A build of the student's code, and its tests.
struct Checker<'a> {
    workspace: &'a Workspace<'a>,
    assembly: Assembly<'a>,
    runner: Runner,
    /// What `grade` would refuse, so that it comes as no surprise.
    refusals: BTreeMap<TaskId, String>,
}

/// Tests the chosen tasks, and returns whether they all pass.
pub fn check(
    workspace: &Workspace,
    which: Option<&str>,
    all: bool,
    borrow: &[String],
) -> Result<bool> {
    let mut assembly = Assembly::new(workspace, borrow)?;
    let mut chosen = match which {
        Some(name) => workspace.course.select(name)?,
        None if all => workspace.course.tasks.iter().collect(),
        None => due(workspace, &assembly.borrowed)?,
    };
    chosen.retain(|task| !assembly.borrowed.contains(&task.id));
    ensure!(
        !chosen.is_empty(),
        "a borrowed task cannot be checked: name another"
    );
    let is_started = |task: &Task| workspace.work(task).is_started();
    if !chosen.iter().any(|task| is_started(task)) {
        chosen.iter().for_each(|task| say!("{task}: not started"));
        say_next_step(workspace, Some(chosen[0]))?;
        return Ok(false);
    }

    let mut package = workspace.files.clone();
    for task in &workspace.course.tasks {
        // Tests that will not run would take longer to compile than the student's change.
        if !chosen
            .iter()
            .any(|chosen| chosen.id == task.id && is_started(task))
        {
            package.insert(task.test_file(), Vec::new());
        }
    }
    let scratch = Scratch::open(&workspace.root, "check")?;
    match assembly.build(&scratch, package, runner::TARGET, None)? {
        Ok(program) => {
            let runner = Runner::new(&program)?;
            Checker {
                workspace,
                assembly,
                runner,
                refusals: refusals(workspace.course, &chosen, &workspace.files),
            }
            .check(&chosen)
        }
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
            Ok(false)
        }
    }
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
    fn check(mut self, chosen: &[&'a Task]) -> Result<bool> {
        let (mut first_fault, mut first_blank) = (None, None);
        let (mut lent, mut failed) = (BTreeSet::new(), BTreeSet::new());
        for &task in chosen {
            let work = self.assembly.work(task.id);
            if !work.is_started() {
                say!("{task}: not started");
                first_blank = first_blank.or(Some(task));
                continue;
            }
            let fault = self.test(task)?;
            let mut borrowed = self.workspace.course.prerequisites(task);
            let remark = match borrowed.intersection(&failed).next() {
                Some(earlier) => format!(" (it builds on {earlier}, so mend that first)"),
                None if failed.is_empty() => String::new(),
                None => format!(" (see `matchstick check {}`)", task.id),
            };
            failed.extend(fault.as_ref().map(|_| task.id));
            borrowed.retain(|&id| self.assembly.is_lent(id));
            match &fault {
                Some((fault, _)) => say!("{task}: {} {}{remark}", bad("failed"), fault.headline),
                None if borrowed.is_empty() => say!("{task}: {}", good("passed")),
                None => say!("{task}: {} on borrowed code", good("passed")),
            }
            lent.extend(&borrowed);
            Progress::update(&self.workspace.root, task.id, |record| {
                (record.checked, record.passed) = (Some(work.fingerprint), fault.is_none());
                record.borrowed = borrowed;
            })?;
            // Later failures often follow from the first, so only that one is explained.
            first_fault = first_fault.or(fault.map(|fault| (task, fault)));
        }

        let mut next = first_blank;
        if let Some((task, (fault, failure))) = first_fault {
            say!();
            if chosen.len() > 1 {
                say!("In task {}:", task.id);
            }
            say!("{}", indented(&fault.detail));
            next = Some(failure.map_or(Ok(task), |failure| self.blame(task, failure))?);
        }
        self.assembly
            .set_aside
            .retain(|id, _| !chosen.iter().any(|task| task.id == *id));
        self.say_what_was_borrowed(lent);
        say_next_step(self.workspace, next)?;
        Ok(next.is_none())
    }

    fn tests(&self, task: &Task) -> Result<Vec<&str>> {
        let source = self.workspace.files.get(&task.test_file());
        self.runner.tests(
            task,
            &String::from_utf8_lossy(source.map_or(&[], Vec::as_slice)),
        )
    }

    /// The version of `hole` on which `task` is tested.
    fn version(&self, task: &Task, hole: Hole) -> Version {
        match hole.task.id < task.id {
            true => self.assembly.lend(hole),
            false => Version::Own,
        }
    }

    /// What is wrong with `task`, and the test that showed it, if it got as far as its tests.
    fn test(&self, task: &Task) -> Result<Option<(Fault, Option<Failure>)>> {
        let work = self.assembly.work(task.id);
        if let Some(fault) = self.assembly.set_aside.get(&task.id) {
            return Ok(Some((fault.clone(), None)));
        }
        if let Some(problem) = self.refusals.get(&task.id) {
            return Ok(Some((
                Fault::new("by using a forbidden name", problem.clone()),
                None,
            )));
        }
        let tests = self.tests(task)?;
        let setting = switch::setting(self.workspace.course, |hole| self.version(task, hole));
        let failure = self
            .runner
            .first_failure(&tests, &[(switch::VARIABLE, &setting)])?;
        Ok(failure.map(|failure| {
            let headline = format!(
                "test {} of {}, {}",
                failure.passed + 1,
                tests.len(),
                failure.test
            );
            let mut detail = self.assembly.switch.tidy(failure.report.trim_end());
            if !work.unwritten().is_empty() {
                detail += &format!("\nstill to write: {}", listed(work.unwritten()));
            }
            (Fault::new(headline, detail), Some(failure))
        }))
    }

    /// Names each earlier function that made `task` fail, and returns the task to work on.
    fn blame(&self, task: &'a Task, failure: Failure) -> Result<&'a Task> {
        let mut suspects = self.assembly.switched.clone();
        suspects.retain(|&hole| hole.task.id < task.id && self.assembly.lend(hole) == Version::Own);
        let case = Case {
            course: self.workspace.course,
            runner: &self.runner,
            task,
            tests: &self.tests(task)?,
            versions: &|hole| self.version(task, hole),
            suspects,
        };
        let mut culprits = BTreeSet::new();
        let still_fails = case.solve(failure, |hole| {
            let gap = if culprits.is_empty() { "\n" } else { "" };
            say!(
                "{gap}An earlier function is at fault: {}, in {}.",
                bad(hole),
                hole.file
            );
            culprits.insert(hole.task.id);
        })?;
        let Some(&first) = culprits.first() else {
            return Ok(task);
        };
        let id = task.id;
        match still_fails {
            true => say!("With the reference standing in for that, task {id} still fails."),
            false => say!("With the reference standing in for that, task {id} passes."),
        }
        let options: String = culprits
            .iter()
            .map(|id| format!(" --borrow {id}"))
            .collect();
        say!("To leave it for later, run `matchstick check {id}{options}`.");
        for &culprit in &culprits {
            // So that `status` stops calling it passed, and plain `check` looks at it again.
            Progress::update(&self.workspace.root, culprit, |record| {
                record.checked = None
            })?;
        }
        Ok(self.assembly.work(first).task)
    }

    fn say_what_was_borrowed(&self, mut lent: BTreeSet<TaskId>) {
        let Assembly {
            borrowed,
            set_aside,
            ..
        } = &self.assembly;
        lent.retain(|id| !borrowed.contains(id) && !self.assembly.work(*id).unwritten().is_empty());
        if !lent.is_empty() {
            say!(
                "\nWhat you have not written of {} was borrowed from the reference.",
                listed(lent)
            );
        }
        if !borrowed.is_empty() {
            say!(
                "\nAs you asked, {} was borrowed from the reference.",
                listed(borrowed)
            );
        }
        for (id, fault) in set_aside.iter().filter(|(id, _)| !borrowed.contains(id)) {
            say!(
                "\nTask {id} failed {}, so the reference stood in. See `matchstick check {id}`.",
                fault.headline
            );
        }
    }
}
