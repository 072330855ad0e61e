//! `audit --mutants`: how many mutants of a task's holes its own tests catch.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use super::mutants;
use super::versions::Versions;
use crate::build::runner::Runner;
use crate::build::scratch::{Diagnostic, Scratch, summary};
use crate::build::stages;
use crate::build::switch::{self, Version};
use crate::course::Course;
use crate::course::starter;
use crate::course::task::Task;
use crate::style::{bad, say};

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

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Fails,
    TimesOut,
    /// A kernel that is not valid WGSL shows only when it is run.
    Invalid,
    Equivalent,
    Missed,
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
    let runner = build_viable(&mut versions, tasks, &scratch)?;

    let (mut all, mut accounted) = (Vec::new(), true);
    for task in tasks {
        let path = format!("tasks/{}/survivors.toml", task.id);
        let account = course.files.get(&path).map_or("", String::as_str);
        let account: Account = toml::from_str(account).with_context(|| path.clone())?;
        let fates = fates(&versions, &runner, task, &account)?;
        say!("{task}: {}", tally(&fates));

        let known = account.equivalent.keys().chain(account.missed.keys());
        let known: BTreeSet<&String> = known.collect();
        let survivors = (versions.attempts(task).iter().zip(&fates))
            .filter(|(_, fate)| matches!(fate, Fate::Equivalent | Fate::Missed))
            .map(|(mutant, _)| &mutant.path);
        for name in known.symmetric_difference(&survivors.collect()) {
            let problem = match known.contains(name) {
                true => "is listed, but does not survive",
                false => "survives",
            };
            say!("  {name:?} {}", bad(problem));
            accounted = false;
        }
        all.extend(fates);
    }
    say!("In all: {}", tally(&all));
    if !accounted {
        say!("Catch each survivor with a test, or give the reason in its task's survivors.toml.");
    }
    let (caught, faulty) = share(&all);
    Ok(accounted && 100 * caught >= LEAST_PERCENT_CAUGHT * faulty)
}

fn count(fates: &[Fate], fate: Fate) -> usize {
    fates.iter().filter(|&&other| other == fate).count()
}

/// How many mutants were caught, and how many should have been.
fn share(fates: &[Fate]) -> (usize, usize) {
    let caught = count(fates, Fate::Fails) + count(fates, Fate::TimesOut);
    (caught, caught + count(fates, Fate::Missed))
}

fn tally(fates: &[Fate]) -> String {
    let (caught, faulty) = share(fates);
    let [slow, equivalent] = [Fate::TimesOut, Fate::Equivalent].map(|fate| count(fates, fate));
    format!("{caught} of {faulty} caught ({slow} by the time limit), and {equivalent} equivalent")
}

/// Builds the tests, leaving out the mutants that do not compile.
fn build_viable(versions: &mut Versions, tasks: &[&Task], scratch: &Scratch) -> Result<Runner> {
    let blank = starter::package(versions.course, |_| false)?;
    let mut left_out = 0;
    loop {
        let switch = versions.install(scratch, &blank)?;
        let build = stages::build_tests(versions.course, tasks.iter().copied(), |args| {
            scratch.build(args)
        })?;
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

/// What the tests of `task` make of each of its mutants.
fn fates(
    versions: &Versions,
    runner: &Runner,
    task: &Task,
    account: &Account,
) -> Result<Vec<Fate>> {
    let tests = runner.tests(task, versions.course.file(&task.test_file())?)?;
    let run = |version| {
        let setting = versions.alone(task, |_| version);
        runner.first_failure(&tests, &[(switch::VARIABLE, &setting)])
    };
    ensure!(
        run(Version::Reference)?.is_none(),
        "the reference fails {task}"
    );
    let mutants = versions.attempts(task).par_iter().enumerate();
    let fates = mutants.with_max_len(1).map(|(place, mutant)| {
        Ok(match run(Version::Other(place))? {
            Some(failure) if failure.report.contains("is not valid WGSL") => Fate::Invalid,
            Some(failure) if failure.report.starts_with("stopped after") => Fate::TimesOut,
            Some(_) => Fate::Fails,
            None if account.equivalent.contains_key(&mutant.path) => Fate::Equivalent,
            None => Fate::Missed,
        })
    });
    fates.collect()
}
