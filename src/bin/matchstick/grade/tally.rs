//! A verdict in the making.

use super::report::{Loss, Verdict};
use super::submission::Submission;
use crate::course::class::quotes_hidden_tests;
use crate::course::first_release::ENGINE;
use crate::course::task::Task;
use crate::course::work::Work;
use crate::course::{Course, Hole};
use crate::verdict::fault::{Cause, Fault};
use crate::verdict::trial::Failed;

const MOST_MESSAGE_CHARACTERS: usize = 4000;

pub struct Tally<'a> {
    pub task: &'a Task,
    pub verdict: Verdict,
    /// The holes that are still to be tried.
    pub waiting: Vec<Hole<'a>>,
}

impl<'a> Tally<'a> {
    pub fn new(
        course: &'a Course,
        task: &'a Task,
        submission: &Submission,
        by_function: bool,
    ) -> Self {
        let mut waiting = course.holes_of(task);
        let (parts, losses) = (1, Vec::new());
        let mut verdict = Verdict { parts, losses };
        if by_function && waiting.len() > 1 {
            // In the layout of 0.1.0, the reference's was put in for them.
            let engine = submission.files.get(ENGINE).map(Vec::as_slice);
            if submission.is_of_first_release && engine == Some(course.files[ENGINE].as_bytes()) {
                waiting.retain(|hole| hole.file != ENGINE);
            }
            verdict.parts = waiting.len();
            let unwritten = Work::new(course, task, &submission.files).unwritten();
            let blank = waiting.extract_if(.., |hole| unwritten.contains(&hole.name));
            let functions = Vec::from_iter(blank.map(|hole| hole.name.to_owned()));
            verdict.losses.extend((!functions.is_empty()).then(|| Loss {
                functions,
                message: "not written yet".into(),
                hidden: false,
            }));
        }
        Self {
            task,
            verdict,
            waiting,
        }
    }

    /// The holes that stand or fall together.
    pub fn parts(&self) -> Vec<Vec<Hole<'a>>> {
        let size = match self.verdict.parts {
            1 => self.waiting.len(),
            _ => 1,
        };
        self.waiting.chunks(size).map(<[_]>::to_vec).collect()
    }

    /// Takes in that `holes` have been tried, and which of them `failed`.
    pub fn note(&mut self, holes: &[Hole], failed: Vec<Failed>) {
        (self.waiting).retain(|hole| holes.iter().all(|tried| tried.number != hole.number));
        for (holes, fault) in failed {
            let named = holes.iter().filter(|_| self.verdict.parts > 1);
            let functions = Vec::from_iter(named.map(|hole| hole.name.to_owned()));
            let (message, losses) = (message(&fault), &mut self.verdict.losses);
            match losses.iter_mut().find(|loss| loss.message == message) {
                Some(same) => same.functions.extend(functions),
                None => losses.push(Loss {
                    functions,
                    hidden: fault.hidden || quotes_hidden_tests(&message),
                    message,
                }),
            }
        }
    }
}

/// The start of what there is to say of `fault`, with nothing in it that a terminal would obey.
fn message(fault: &Fault) -> String {
    let opening = match &fault.cause {
        Cause::Uncompiled => {
            "it does not compile, with only your bodies and the items that you added\n\n".into()
        }
        test @ Cause::Test { .. } => format!("{test}\n"),
        Cause::Unreadable | Cause::Forbidden => String::new(),
    };
    let message = opening + &anstream::adapter::strip_str(&fault.detail).to_string();
    let is_text = |c: &char| !c.is_control() || ['\n', '\t'].contains(c);
    let mut characters = message.trim_end().chars().filter(is_text);
    let start: String = characters.by_ref().take(MOST_MESSAGE_CHARACTERS).collect();
    start + characters.next().map_or("", |_| "\n[cut short]")
}
