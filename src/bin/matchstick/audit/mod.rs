//! `matchstick audit`: the proof that the course is sound.

mod attempts;
mod chapters;
mod edits;
mod grading;
mod leaks;
mod mutants;
mod survivors;
mod tracing;
mod versions;

use std::sync::mpsc;

use anyhow::{Context, Result};

use crate::build::runner::Runner;
use crate::build::scratch::{Scratch, summary};
use crate::build::stages;
use crate::course::Course;
use crate::course::starter;
use crate::course::task::Task;
use crate::style::{bad, good, indented, say};
use attempts::Attempt;
use versions::Versions;

#[derive(clap::Args)]
pub struct AuditOptions {
    /// A task or a module, if not the whole course
    #[arg(value_name = "TASK | MODULE")]
    which: Option<String>,
    /// Instead, measure how often a wrong solution is traced from the later tasks that it breaks
    #[arg(long)]
    blame: bool,
    /// Instead, measure how many small changes to the reference the tests catch. Needs cargo-mutants
    #[arg(long, conflicts_with = "blame")]
    mutants: bool,
}

/// Audits the chosen tasks, or all, and returns whether it found nothing wrong.
pub fn audit(course: &Course, options: &AuditOptions) -> Result<bool> {
    let which = options.which.as_deref();
    let tasks: Vec<&Task> = which.map_or(Ok(course.tasks.iter().collect()), |name| {
        course.select(name)
    })?;
    if options.mutants {
        return survivors::measure(course, &tasks);
    }
    let temporary = tempfile::tempdir()?;
    let root = course.checkout.as_deref().unwrap_or(temporary.path());
    let mut sound = true;
    let mut report = |subject: &dyn std::fmt::Display, problems: Vec<String>| {
        say!(
            "{subject}: {}",
            if problems.is_empty() {
                good("sound")
            } else {
                bad("UNSOUND")
            }
        );
        problems
            .iter()
            .for_each(|problem| say!("{}\n", indented(problem)));
        sound &= problems.is_empty();
    };

    let blank = starter::package(course, |_| false)?;
    let mut visible = starter::book(course)?;
    visible.extend(blank.clone());
    report(
        &"no solution shows in a blank workspace",
        leaks::find(course, &tasks, &visible)?,
    );

    let versions = Versions::new(course, &tasks, |task| Attempt::all(course, task))?;
    let mut package = blank.clone();
    chapters::add_doctests(course, &tasks, which.is_none(), &mut package)?;
    let scratch = Scratch::open(root, "audit")?;
    let switch = versions.install(&scratch, &package)?;
    let build = scratch.build(stages::ALL_TESTS)?;
    let errors = build
        .errors
        .iter()
        .map(|error| versions.explain(&switch, error));
    report(&"every solution compiles, right or wrong", errors.collect());
    if !build.errors.is_empty() {
        return Ok(false);
    }
    let runner = Runner::new(&build.program.context("cargo built no tests")?)?;
    if options.blame {
        return Ok(tracing::measure(&versions, &runner, &tasks)? && sound);
    }
    // Tasks are audited side by side, and reported in order.
    rayon::in_place_scope_fifo(|scope| -> Result<()> {
        let (versions, runner) = (&versions, &runner);
        let begin = |task| {
            let (sender, findings) = mpsc::channel();
            scope.spawn_fifo(move |_| drop(sender.send(grading::audit(versions, runner, task))));
            (task, findings)
        };
        for (task, findings) in tasks.iter().copied().map(begin).collect::<Vec<_>>() {
            let mut problems = findings.recv()??;
            problems.extend(chapters::audit(course, task));
            let attempts = versions.attempts(task).iter();
            let wrong = attempts.filter(|attempt| attempt.is_wrong()).count();
            let subject = format_args!("{task}, with {wrong} wrong solutions");
            report(&subject, problems);
        }
        Ok(())
    })?;
    report(&"the book's Rust runs", chapters::run_doctests(&scratch)?);

    let scratch = Scratch::open(root, "audit-blank")?;
    scratch.fill(&blank)?;
    let build = scratch.check(&["--all-targets", "--features=projects"])?;
    let complaints =
        Some(summary(build.errors.iter().chain(&build.warnings))).filter(|text| !text.is_empty());
    report(
        &"a blank workspace builds without warnings",
        complaints.into_iter().collect(),
    );
    Ok(sound)
}
