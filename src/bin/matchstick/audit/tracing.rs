//! `audit --blame`: how often a planted mistake is traced from the later tasks that it breaks.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::versions::Versions;
use crate::build::runner::Runner;
use crate::build::switch::{self, Version};
use crate::course::Hole;
use crate::course::task::Task;
use crate::style::{listed, say};
use crate::verdict::blame::Case;

const LEAST_PERCENT_TRACED: usize = 95;

/// A later task that a wrong solution broke.
struct Breakage {
    /// Only functions of the wrong solution were blamed, and at least one.
    traced: bool,
    /// From the start of the task's tests to the first function that was named.
    took: Duration,
}

/// Plants each wrong solution of `tasks`, and returns whether enough were traced.
pub fn measure(versions: &Versions, runner: &Runner, tasks: &[&Task]) -> Result<bool> {
    let mut all = Vec::new();
    for task in tasks {
        let attempts = versions.attempts(task).par_iter().enumerate();
        let wrong = attempts.filter(|(_, attempt)| attempt.is_wrong());
        let planted = wrong.map(|(index, _)| plant(versions, runner, task, index));
        let breakages: Vec<Breakage> = planted
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        say!("{task}: {}", tally(&breakages));
        all.extend(breakages);
    }
    ensure!(
        !all.is_empty(),
        "no wrong solution broke a later task, so there is nothing to measure"
    );
    say!("In all: {}", tally(&all));
    Ok(100 * traced(&all) >= LEAST_PERCENT_TRACED * all.len())
}

fn traced(breakages: &[Breakage]) -> usize {
    breakages.iter().filter(|breakage| breakage.traced).count()
}

fn tally(breakages: &[Breakage]) -> String {
    let Some(slowest) = breakages.iter().map(|breakage| breakage.took).max() else {
        return "no later task breaks".into();
    };
    let (traced, count) = (traced(breakages), breakages.len());
    format!("{traced} of {count} failures traced, the slowest in {slowest:.1?}")
}

/// Checks each task that needs `source`, with that task's attempt number `index` planted.
fn plant(
    versions: &Versions,
    runner: &Runner,
    source: &Task,
    index: usize,
) -> Result<Vec<Breakage>> {
    let (course, attempt) = (versions.course, &versions.attempts(source)[index]);
    let version = |hole: Hole| match hole.task.id == source.id {
        true => Version::Other(index),
        false => Version::Reference,
    };
    let setting = switch::setting(course, version);
    let mut breakages = Vec::new();
    for task in course
        .tasks
        .iter()
        .filter(|task| course.prerequisites(task).contains(&source.id))
    {
        let tests = runner.tests(task, course.file(&task.test_file())?)?;
        let began = Instant::now();
        let Some(failure) = runner.first_failure(&tests, &[(switch::VARIABLE, &setting)])? else {
            continue;
        };
        // As for a student who has written everything, each earlier hole is a suspect.
        let mut suspects = course.holes();
        suspects.retain(|hole| hole.task.id < task.id);
        let case = Case {
            course,
            runner,
            task,
            tests: &tests,
            versions: &version,
            suspects,
        };
        let (mut culprits, mut took) = (Vec::new(), None);
        case.solve(failure, |hole| {
            culprits.push(hole);
            took.get_or_insert(began.elapsed());
        })?;
        let is_planted =
            |hole: &Hole| hole.task.id == source.id && attempt.source.function(hole.name).is_ok();
        let traced = !culprits.is_empty() && culprits.iter().all(is_planted);
        if !traced {
            say!(
                "  {} breaks {}, which blames [{}]",
                attempt.path,
                task.id,
                listed(culprits)
            );
        }
        breakages.push(Breakage {
            traced,
            took: took.unwrap_or_default(),
        });
    }
    Ok(breakages)
}
