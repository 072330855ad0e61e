//! `audit --mutants`: how many mutants of a task's holes its own tests catch.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use super::mutants;
use super::versions::Versions;
use crate::course::Course;
use crate::runner::Runner;
use crate::scratch::{Diagnostic, Scratch, summary};
use crate::starter;
use crate::style::{bad, indented, say};
use crate::switch::{self, Version};
use crate::task::Task;

const LEAST_PERCENT_CAUGHT: usize = 98;

/// A task's `survivors.toml`: the mutants that pass its tests, each with the reason.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Account {
    /// They keep the contract, so a test that caught them would be unfair.
    equivalent: BTreeMap<String, String>,
    /// They break it.
    missed: BTreeMap<String, String>,
}

#[derive(Default)]
struct Tally {
    caught: usize,
    equivalent: usize,
    missed: usize,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (caught, equivalent) = (self.caught, self.equivalent);
        let count = caught + self.missed;
        write!(
            f,
            "{caught} of {count} mutants caught, and {equivalent} more are equivalent"
        )
    }
}

/// Returns whether enough mutants are caught, and every survivor is accounted for.
pub fn measure(course: &Course, tasks: &[&Task]) -> Result<bool> {
    let checkout = course.checkout.as_deref();
    let checkout = checkout.context("--mutants works only in a checkout of the course")?;
    let listed = mutants::list(checkout, tasks)?;
    let mut versions = Versions::new(course, tasks, |task| {
        mutants::of_task(course, task, &listed)
    })?;
    let scratch = Scratch::open(checkout, "mutants")?;
    let runner = build_viable(&mut versions, &scratch)?;

    let (mut all, mut accounted) = (Tally::default(), true);
    for task in tasks {
        let path = format!("tasks/{}/survivors.toml", task.id);
        let account = course.files.get(&path).map_or("", String::as_str);
        let account: Account = toml::from_str(account).with_context(|| path.clone())?;
        let survivors = survivors(&versions, &runner, task)?;
        let is_equivalent = |name: &&&str| account.equivalent.contains_key(**name);
        let equivalent = survivors.iter().filter(is_equivalent).count();
        let tally = Tally {
            caught: versions.attempts(task).len() - survivors.len(),
            equivalent,
            missed: survivors.len() - equivalent,
        };
        say!("{task}: {tally}");
        let known = account.equivalent.keys().chain(account.missed.keys());
        let known: BTreeSet<&str> = known.map(String::as_str).collect();
        for name in known.symmetric_difference(&survivors.into_iter().collect()) {
            let problem = match known.contains(name) {
                true => "is listed, but does not survive",
                false => "survives",
            };
            say!("{}", indented(&format!("{name:?} {}", bad(problem))));
            accounted = false;
        }
        all.caught += tally.caught;
        all.equivalent += tally.equivalent;
        all.missed += tally.missed;
    }
    say!("In all: {all}");
    if !accounted {
        say!("Catch each survivor with a test, or give the reason in its task's survivors.toml.");
    }
    Ok(accounted && 100 * all.caught >= LEAST_PERCENT_CAUGHT * (all.caught + all.missed))
}

/// Builds the tests, leaving out the mutants that do not compile.
fn build_viable(versions: &mut Versions, scratch: &Scratch) -> Result<Runner> {
    let blank = starter::package(versions.course, |_| false)?;
    let mut left_out = 0;
    loop {
        let (build, switch) = versions.build(scratch, &blank)?;
        if build.errors.is_empty() {
            say!("{left_out} mutants do not compile, and are left out.");
            return Runner::new(&build.program.context("cargo built no tests")?);
        }
        let files = build.errors.iter().flat_map(Diagnostic::files);
        let unviable: BTreeSet<_> = files
            .filter_map(|file| match switch.origin(&file)? {
                (hole, Version::Other(place)) => Some((hole.task.id, place)),
                _ => None,
            })
            .collect();
        ensure!(!unviable.is_empty(), "{}", summary(&build.errors));
        left_out += unviable.len();
        versions.remove(&unviable);
    }
}

/// The names of the mutants that pass the tests of `task`.
fn survivors<'a>(versions: &'a Versions, runner: &Runner, task: &Task) -> Result<Vec<&'a str>> {
    let tests = runner.tests(task, versions.course.file(&task.test_file())?)?;
    let passes = |version| -> Result<bool> {
        let setting = versions.alone(task, |_| version);
        let failure = runner.first_failure(&tests, &[(switch::VARIABLE, &setting)])?;
        Ok(failure.is_none())
    };
    ensure!(passes(Version::Reference)?, "the reference fails {task}");
    let mutants = versions.attempts(task).par_iter().enumerate();
    let tried = mutants
        .with_max_len(1)
        .map(|(place, mutant)| Ok(passes(Version::Other(place))?.then_some(mutant.path.as_str())));
    tried.filter_map(Result::transpose).collect()
}
