//! Written questions, which a person marks.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    id: String,
    /// In Markdown.
    prompt: String,
    rubric: Vec<Criterion>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Criterion {
    points: u16,
    criterion: String,
}

impl Question {
    fn points(&self) -> u64 {
        self.rubric.iter().map(|line| u64::from(line.points)).sum()
    }

    fn posed(&self) -> String {
        let (id, points, prompt) = (&self.id, self.points(), self.prompt.trim());
        format!("\n## {id} ({points} points)\n\n{prompt}\n\n")
    }
}

pub fn validate(questions: &[Question]) -> Result<()> {
    let mut ids = BTreeSet::new();
    for Question { id, prompt, rubric } in questions {
        ensure!(!id.trim().is_empty(), "a question's id is empty");
        ensure!(ids.insert(id), "two questions have the id {id:?}");
        ensure!(!prompt.trim().is_empty(), "question {id:?} has no prompt");
        ensure!(!rubric.is_empty(), "question {id:?} has no rubric");
    }
    Ok(())
}

/// The questions, with room for a student's answers.
pub fn answer_sheet(class: &str, questions: &[Question]) -> String {
    let mut sheet = format!("# {class}: written questions\n");
    for question in questions {
        sheet += &(question.posed() + "**Your answer:**\n");
    }
    sheet
}

/// The questions, with a box to tick for each criterion.
pub fn marking_sheet(class: &str, questions: &[Question]) -> String {
    let mut sheet = format!("# {class}: marking sheet\n");
    for question in questions {
        sheet += &question.posed();
        for Criterion { points, criterion } in &question.rubric {
            sheet += &format!("- [ ] {points}: {}\n", criterion.trim());
        }
    }
    let total: u64 = questions.iter().map(Question::points).sum();
    sheet + &format!("\nTotal: ____ of {total}")
}
