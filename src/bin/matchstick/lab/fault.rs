//! Saying whether the student's code makes a page fail or show something wrong, and whose it is.

use serde::Serialize;
use serde_json::{Value, json};

use super::build::{Controls, Program, Suspect};
use super::worker::WorkerFailure;
use crate::course::Course;
use crate::course::pages::Page;
use crate::course::task::TaskId;

/// How far a float may be from the reference's: this part of it, and this much more. Right
/// solutions round differently, and some pages compute in f32.
const TOLERANCE: [f64; 2] = [1e-3, 1e-5];

#[derive(Serialize)]
pub struct Finding {
    headline: String,
    detail: String,
    /// The task at fault, if that is known.
    cause: Option<TaskId>,
}

/// What is known as soon as a worker fails. Where that happened need not be where the fault is.
pub fn describe(program: &Program, failure: &WorkerFailure) -> Value {
    let calls = format!("{}\n{}", failure.detail, failure.trace).replace('\\', "/");
    let first_mention = |suspect: &Suspect| {
        let mentions = suspect.files.iter().filter_map(|file| calls.find(file));
        Some((mentions.min()?, suspect.id))
    };
    let mut finding = Finding::of(failure);
    if let Some((_, id)) = program.suspects.iter().filter_map(first_mention).min() {
        finding.detail += &format!("\nIt was running task {id}. The cause may lie in another.");
    }
    json!({ "fault": finding, "printed": failure.printed })
}

/// How the student's code departs from the reference on these settings, if it does.
///
/// The cause is the first task with which it departs when all later ones are borrowed.
pub fn compare(
    course: &Course,
    program: &Program,
    page: &Page,
    settings: &Controls,
) -> Option<Finding> {
    let (called, page) = (page.tasks(course), &page.name());
    let suspects = Vec::from_iter(program.suspects.iter().filter(|it| called.contains(&it.id)));
    let (last, earlier) = suspects.split_last()?;
    // With no setting, the switch runs the reference everywhere.
    let right = program.facts("", page, settings).ok()?;
    let departure = |suspect: &Suspect| match program.facts(&suspect.versions, page, settings) {
        Ok(own) => first_difference(&own, &right),
        Err(failure) => Some(Finding::of(&failure)),
    };
    // A binary search, which keeps the finding that belongs to its answer.
    let (mut finding, mut range) = (departure(last)?, 0..earlier.len());
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        match departure(earlier[middle]) {
            Some(found) => (finding, range.end) = (found, middle),
            None => range.start = middle + 1,
        }
    }
    finding.cause = Some(suspects[range.end].id);
    Some(finding)
}

impl Finding {
    fn of(failure: &WorkerFailure) -> Self {
        Self {
            headline: format!("The code {}.", failure.deed),
            detail: failure.detail.clone(),
            cause: None,
        }
    }
}

/// Each list has the name of a fact, and its value.
fn first_difference(own: &[(String, Value)], right: &[(String, Value)]) -> Option<Finding> {
    right.iter().find_map(|(name, right)| {
        let (_, own) = own.iter().find(|(other, _)| other == name)?;
        (!agrees(own, right)).then(|| Finding {
            headline: format!(
                "With your code, {name} is {}. It should be {}.",
                words(own),
                words(right)
            ),
            detail: String::new(),
            cause: None,
        })
    })
}

/// A float that is not finite arrives as null. No contract says what must follow an overflow.
fn agrees(own: &Value, right: &Value) -> bool {
    match (own.as_f64(), right.as_f64()) {
        (Some(own), Some(x)) if right.is_f64() => {
            (own - x).abs() <= TOLERANCE[0] * x.abs() + TOLERANCE[1]
        }
        _ => right.is_null() || own == right,
    }
}

fn words(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Null, _) => "NaN or infinite".into(),
        (Value::String(text), _) => text.clone(),
        (_, Some(x)) if value.is_f64() && x.abs() >= 1e6 => format!("{x:.4e}"),
        (_, Some(x)) if value.is_f64() => ((x * 1e5).round() / 1e5 + 0.0).to_string(),
        _ => value.to_string().replace(',', ", "),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::agrees;

    #[test]
    fn only_floats_may_differ_and_only_by_rounding() {
        for (own, right, expected) in [
            (json!(1000.5), json!(1000.0), true),
            (json!(1e-7), json!(0.0), true),
            (json!(1.01), json!(1.0), false),
            (json!(10_001), json!(10_000), false),
            (json!([1, 2]), json!([2, 1]), false),
            (json!(f64::NAN), json!(1.0), false),
            (json!(1.0), json!(f64::INFINITY), true),
        ] {
            assert_eq!(agrees(&own, &right), expected, "{own} and {right}");
        }
    }
}
