//! `grade --out`: the folder with the gradebook, feedback, a summary and the written answers.

mod gradebook;
mod markdown;
mod marks;
mod pairs;
mod record;
mod roster;
mod summary;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::GradeOptions;
use super::contest;
use super::intake::{self, Handin};
use super::likeness::Likeness;
use super::report::{Points, Report, text};
use super::submission::Submission;
use crate::course::Course;
use crate::course::class::{self, ANSWERS, Question};
use crate::course::task::Task;
use crate::style::listed;
use crate::system::backup;
use crate::system::files::{self, Tree, cannot};
use marks::Sheet;
use record::Record;
use roster::Roster;

pub struct Folder<'a> {
    dir: &'a Path,
    course: &'a Course,
    tasks: &'a [&'a Task],
    /// Those that are due with the tasks.
    questions: Vec<&'a Question>,
    roster: Option<Roster>,
    options: &'a GradeOptions,
}

/// All that a run has found in one submission.
pub struct Graded<'a> {
    pub handin: &'a Handin,
    pub report: Report,
    /// One for each of the folder's questions, or why they cannot be read.
    pub answers: Result<Vec<String>, String>,
    pub contest: Option<contest::Score>,
}

/// A submission, with what a person has made of its answers.
struct Scored<'a> {
    graded: &'a Graded<'a>,
    /// One for each of the folder's questions.
    marks: Vec<Option<Points>>,
    comment: String,
    /// `None` if it could not be graded.
    total: Option<Points>,
    notes: Vec<String>,
}

impl<'a> Graded<'a> {
    pub fn new(handin: &'a Handin, report: Report) -> Self {
        Self {
            handin,
            report,
            answers: Ok(Vec::new()),
            contest: None,
        }
    }

    fn answer(&self, at: usize) -> &str {
        self.answers
            .iter()
            .flat_map(|all| all.get(at))
            .next()
            .map_or("", |it| it)
    }
}

impl<'a> Folder<'a> {
    /// A roster, a marking sheet or a folder that cannot be read shows now, and not after the grading.
    pub fn open(
        dir: &'a Path,
        course: &'a Course,
        tasks: &'a [&'a Task],
        options: &'a GradeOptions,
    ) -> Result<Self> {
        let is_due = |it: &&Question| {
            it.task
                .is_none_or(|id| tasks.iter().any(|task| task.id == id))
        };
        let questions = course.class.iter().flat_map(|class| &class.questions);
        let folder = Self {
            dir,
            course,
            tasks,
            questions: questions.filter(is_due).collect(),
            roster: options.roster.as_deref().map(Roster::read).transpose()?,
            options,
        };
        Sheet::read(dir, &folder.questions)?;
        files::make_folder(&folder.journal()).with_context(|| cannot("write in", dir))?;
        Ok(folder)
    }

    pub fn journal(&self) -> PathBuf {
        self.dir.join(".matchstick/results")
    }

    fn title(&self) -> String {
        let name = self
            .course
            .class
            .as_ref()
            .map_or("matchstick", |class| class.name.trim());
        [name, &listed(&self.options.only)]
            .join(" ")
            .trim_end()
            .into()
    }

    fn out_of(&self) -> u64 {
        let tasks = self.tasks.iter().filter(|task| !task.is_extra);
        let tasks = tasks.map(|task| u64::from(task.points));
        tasks
            .chain(self.questions.iter().map(|it| it.points()))
            .sum()
    }

    pub fn answers(&self, submission: &Submission) -> Result<Vec<String>, String> {
        let Some(all) = self.course.class.as_ref().map(|class| &class.questions) else {
            return Ok(Vec::new());
        };
        let sheet = submission
            .answer_sheet()
            .map_err(|error| format!("{ANSWERS} {error}"))?;
        let answers = all.iter().zip(class::answers(&sheet, all));
        let due =
            answers.filter(|(question, _)| self.questions.iter().any(|it| it.id == question.id));
        Ok(due.map(|(_, answer)| answer).collect())
    }

    /// Takes the marks for `graded` out of `sheet`.
    fn score<'g>(&self, graded: &'g Graded, sheet: &mut Sheet, record: &mut Record) -> Scored<'g> {
        let (handin, report) = (graded.handin, &graded.report);
        let typed = sheet
            .marks
            .remove(&marks::row_key(&handin.label))
            .unwrap_or_default();
        let marks = Vec::from_iter(
            self.questions
                .iter()
                .map(|it| typed.points.get(&it.id).copied()),
        );
        let mut notes = Vec::from_iter(report.error.iter().map(|it| format!("not graded: {it}")));
        notes.extend(handin.is_late.then(|| "late".into()));
        notes.extend(
            graded
                .answers
                .clone()
                .err()
                .filter(|_| !self.questions.is_empty()),
        );
        let questions = self
            .questions
            .iter()
            .enumerate()
            .filter(|_| report.error.is_none());
        for (at, Question { id, .. }) in questions {
            if record.is_outdated(
                &handin.label,
                id,
                graded.answer(at),
                marks[at].map(Points::value),
            ) {
                notes.push(format!(
                    "the answer to {id} has changed since it was marked"
                ));
            }
        }
        let total = marks.iter().flatten().copied().chain([report.score]).sum();
        Scored {
            graded,
            marks,
            comment: typed.comment,
            total: report.error.is_none().then_some(total),
            notes,
        }
    }

    pub fn write(&self, class: &[Graded], likeness: &Likeness) -> Result<()> {
        // It may have been typed into while the tests ran.
        let mut sheet = Sheet::read(self.dir, &self.questions)?;
        let labels = class.iter().filter(|it| it.report.error.is_none());
        let labels = Vec::from_iter(labels.map(|it| &*it.handin.label));
        let extended = sheet.extended(&labels, &self.questions)?;
        if let Some(extended) = extended.filter(|_| !self.questions.is_empty()) {
            backup::replace(
                self.dir,
                "marks",
                &Tree::from([(marks::FILE.into(), extended)]),
            )?;
        }
        let mut record = Record::read(self.dir);
        let class = Vec::from_iter(
            class
                .iter()
                .map(|it| self.score(it, &mut sheet, &mut record)),
        );
        let rows = gradebook::rows(self.roster.as_ref(), &class);

        let mut warnings = Vec::from_iter(sheet.marks.values().map(|marks| {
            format!(
                "{} has marks for {:?}, which is no submission of this run.",
                marks::FILE,
                marks.label
            )
        }));
        let unmarked: usize = class.iter().map(Scored::unmarked).sum();
        warnings.extend((unmarked > 0).then(|| {
            format!(
                "Answers that count 0 until they have a mark in {}: {unmarked}.",
                marks::FILE
            )
        }));
        let is_empty = |row: &gradebook::Row| {
            row.student.is_some() && row.scored.and_then(|it| it.total).is_none()
        };
        if self
            .roster
            .as_ref()
            .is_some_and(|it| it.kind != roster::Kind::Worksheet)
            && rows.iter().any(is_empty)
        {
            warnings.push("Some students have empty cells. Importing those clears any grade that they have for this assignment.".into());
        }
        let summary = summary::page(self, &class, &rows, &warnings, likeness)?;
        let mut files = Tree::from([
            ("grades.csv".into(), gradebook::write(self, &rows)?),
            ("summary.html".into(), summary.into()),
        ]);
        for scored in &class {
            let path = format!("feedback/{}.md", scored.graded.handin.label);
            files.insert(path, markdown::feedback(self, scored)?.into());
        }
        for (at, question) in self.questions.iter().enumerate() {
            let path = format!(
                "answers/{}-{}.md",
                self.number(question),
                intake::plain(&question.id)
            );
            files.insert(path, markdown::answers(self, at, &class)?.into());
        }
        if let Some((backup, changed)) = record.write(self.dir, files)? {
            let (changed, backup) = (listed(changed), self.dir.join(backup));
            warnings.push(format!(
                "You had changed {changed}. What you wrote is in {}.",
                backup.display()
            ));
        }

        let graded = class.iter().filter(|it| it.total.is_some()).count();
        let noted = rows.iter().filter(|row| !row.notes.is_empty()).count();
        eprintln!(
            "Graded {graded} of {} submissions. Rows of the gradebook with a note: {noted}.",
            class.len()
        );
        warnings
            .iter()
            .for_each(|it| eprintln!("{}", text::line(it)));
        eprintln!("Open {}.", self.dir.join("summary.html").display());
        Ok(())
    }

    /// Its place in the course file, from 1.
    fn number(&self, question: &Question) -> usize {
        let all = self.course.class.iter().flat_map(|class| &class.questions);
        1 + all.take_while(|other| other.id != question.id).count()
    }
}

impl Scored<'_> {
    fn unmarked(&self) -> usize {
        let blank = (0..self.marks.len()).filter(|&at| self.marks[at].is_none());
        blank
            .filter(|&at| !self.graded.answer(at).is_empty())
            .count()
    }
}
