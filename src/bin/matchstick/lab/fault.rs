//! Saying whose code made a page fail.

use serde_json::{Value, json};

use super::build::{Controls, Program, Suspect};
use super::worker::WorkerFailure;
use crate::style::listed;

/// The failure in words, with a first guess at its task. [`trace`] takes longer, and is surer.
pub fn describe(program: &Program, page: &str, failure: &WorkerFailure) -> Value {
    let calls = format!("{}\n{}", failure.detail, failure.trace).replace('\\', "/");
    let first_mention = |suspect: &Suspect| {
        let mentions = suspect.files.iter().filter_map(|file| calls.find(file));
        mentions.min()
    };
    let running = program
        .suspects
        .iter()
        .filter_map(|it| Some((first_mention(it)?, it)));
    let suspects = match running.min_by_key(|&(place, _)| place) {
        Some((_, innermost)) => vec![innermost],
        None => suspects(program, page),
    };
    let who = match &suspects[..] {
        [] => "The lab's code".into(),
        [only] => format!("Task {}", only.name),
        several => format!("One of tasks {}", listed(several.iter().map(|it| &it.name))),
    };
    json!({ "fault": {
        "headline": format!("{who} {}.", failure.deed),
        "detail": failure.detail,
        "deed": failure.deed,
        "traceable": !suspects.is_empty(),
    }, "printed": failure.printed })
}

/// The first task with which the request fails when all later ones are borrowed, as a sentence.
///
/// There is none if the failure needs more than this request, such as some training before it.
pub fn trace(program: &Program, page: &str, settings: &Controls) -> Option<String> {
    let (suspects, fails) = (suspects(program, page), |versions: &str| {
        program.fails_with(versions, page, settings)
    });
    let first = suspects.partition_point(|suspect| !fails(&suspect.versions));
    // With no setting, the switch runs the reference everywhere.
    if first == 0 && fails("") {
        return Some("It does so even with every task borrowed.".into());
    }
    Some(format!(
        "The cause is in task {}.",
        suspects.get(first)?.name
    ))
}

fn suspects<'a>(program: &'a Program, page: &str) -> Vec<&'a Suspect> {
    let is_called = |suspect: &&Suspect| suspect.pages.iter().any(|name| name == page);
    program.suspects.iter().filter(is_called).collect()
}
