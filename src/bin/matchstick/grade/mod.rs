//! `matchstick grade`: scoring submissions on nothing of theirs but the holes and their helpers.

mod copies;
mod journal;
mod meter;
mod report;
mod settings;
mod submission;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::build::runner::Confinement;
use crate::build::scratch::Scratch;
use crate::course::Course;
use crate::course::task::{Task, TaskId};
use crate::course::work::Work;
use crate::grade::report::{Format, Report, Status, TaskReport, Writer};
use crate::system::process;
use crate::verdict::additions::Additions;
use crate::verdict::fault::{Cause, Fault};
use crate::verdict::judge::{Compiled, Judge};
use crate::verdict::trial::Trial;
use copies::{Copies, Print};
use journal::Journal;
use meter::Meter;
use settings::Settings;
use submission::{Submission, on_own_thread};

const MOST_MESSAGE_CHARACTERS: usize = 4000;

/// What is wrong with each task that is started, if anything is.
type Verdicts = BTreeMap<TaskId, Option<Fault>>;

#[derive(clap::Args)]
pub struct GradeOptions {
    /// Each student's workspace, or a folder that holds it
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// Your course file. Without one, every task counts
    #[arg(long, value_name = "FILE")]
    pub course: Option<PathBuf>,
    /// The seed of the tests' random inputs. Students have seen 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Grade only these tasks or modules, such as 2.1,2.2
    #[arg(long, value_name = "TASK | MODULE", value_delimiter = ',')]
    only: Vec<String>,
    /// What to print for each submission
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

struct Grader<'a> {
    course: &'a Course,
    tasks: Vec<&'a Task>,
    settings: Settings,
    scratch: Scratch,
    /// The tasks that anyone has started.
    started: BTreeSet<TaskId>,
    meter: Meter,
}

/// Prints a report on each submission, in order.
pub fn grade(course: &Course, options: &GradeOptions) -> Result<()> {
    let mut chosen = BTreeSet::new();
    for name in &options.only {
        let tasks = course.select(name)?;
        ensure!(
            tasks.iter().any(|task| !task.unassigned),
            "the course file assigns nothing in {name}"
        );
        chosen.extend(tasks.iter().map(|task| task.id));
    }
    let counts =
        |task: &&Task| !task.unassigned && (chosen.is_empty() || chosen.contains(&task.id));
    let tasks: Vec<&Task> = course.tasks.iter().filter(counts).collect();
    let (settings, cache) = (Settings::new(options.seed)?, settings::cache()?);
    let mut journal = Journal::new(&cache, course, &tasks, &settings);
    let mut copies = Copies::new(course, &tasks);
    process::stop_on_signals()?;
    let mut grader = Grader {
        course,
        tasks,
        settings,
        scratch: Scratch::open(&cache, "grade")?,
        started: BTreeSet::new(),
        meter: Meter::new(options.dirs.len()),
    };

    // A first pass, since the first report may have to name the last submission.
    let names = Vec::from_iter(options.dirs.iter().map(|dir| dir.to_string_lossy()));
    let mut all_prints = Vec::new();
    for (dir, name) in options.dirs.iter().zip(&names) {
        let (started, prints) = on_own_thread(|| grader.survey(dir, &copies))?.unwrap_or_default();
        grader.started.extend(started);
        copies.note(name, &prints);
        all_prints.push(prints);
    }

    let mut writer = Writer::new(options.format, course, std::io::stdout());
    for ((dir, name), prints) in options.dirs.iter().zip(&names).zip(all_prints) {
        let mut report = on_own_thread(|| grader.report(dir, name, &mut journal))??;
        report.flags = copies.flags(name, &prints);
        grader.meter.count(&report);
        grader.meter.aside(|| writer.write(&report))?;
    }
    drop(grader);
    writer.finish()?;
    journal.finish();
    Ok(())
}

impl Grader<'_> {
    fn started_in(&self, submission: &Submission) -> Vec<&Task> {
        let is_started =
            |task: &&Task| Work::new(self.course, task, &submission.files).is_started();
        self.tasks.iter().copied().filter(is_started).collect()
    }

    fn survey(&self, dir: &Path, copies: &Copies) -> Option<(Vec<TaskId>, Vec<Print>)> {
        let submission = Submission::read(self.course, dir).ok()?;
        if submission.is_of_a_class && self.course.class.is_none() {
            let advice = "Without --course, the tasks that came filled in earn points";
            let name = dir.to_string_lossy();
            let name = name.escape_debug();
            (self.meter).aside(|| eprintln!("warning: {name} was made for a class. {advice}."));
        }
        let started = self.started_in(&submission).into_iter().map(|task| task.id);
        Some((started.collect(), copies.prints(&submission.files)))
    }

    fn report(&self, dir: &Path, name: &str, journal: &mut Journal) -> Result<Report> {
        let (tasks, error) = match Submission::read(self.course, dir) {
            Err(error) => (self.scores(Verdicts::new()), Some(format!("{error:#}"))),
            Ok(submission) => match journal.recall(name, &submission) {
                Some(tasks) => {
                    let note = "was graded by an unfinished run, which this one resumes";
                    self.meter
                        .aside(|| eprintln!("{} {note}.", name.escape_debug()));
                    (tasks, None)
                }
                None => {
                    let tasks = self.scores(self.verdicts(name, &submission)?);
                    journal.record(name, &submission, &tasks)?;
                    (tasks, None)
                }
            },
        };
        Ok(Report {
            submission: name.into(),
            score: tasks.iter().map(|task| task.score).sum(),
            max_score: tasks.iter().map(|task| task.max_score).sum(),
            tasks,
            flags: Vec::new(),
            error,
        })
    }

    /// A verdict on each task that is started.
    fn verdicts(&self, name: &str, submission: &Submission) -> Result<Verdicts> {
        let course = self.course;
        let mut additions = Additions::find(course, &submission.files);
        additions.unreadable.extend(submission.refused.clone());
        // It may have changed since the first pass.
        let (started, mut tested) = (self.started_in(submission), self.started.clone());
        tested.extend(started.iter().map(|task| task.id));
        let judge = Judge {
            course,
            scratch: &self.scratch,
            limits: Some(self.settings.build),
            tested: &tested,
            files: &submission.files,
            additions: &additions,
            say: &|doing| self.meter.say(name, doing),
        };
        let Compiled { faults, mut trials } = judge.compile(&started)?;
        let confinement = Confinement {
            seed: self.settings.seed,
            seconds: self.settings.test_seconds,
            dir: self.scratch.workroom(),
        };
        let mut verdicts = Verdicts::from_iter(faults.into_iter().map(|(id, it)| (id, Some(it))));
        for trial in &mut trials {
            trial.runner.confine(confinement.clone());
            self.meter
                .say(name, &format!("testing {} of its tasks", trial.tasks.len()));
            let test = |task: &&Task| Ok((task.id, Trial::test(trial, task, &[])?));
            let tasks = trial.tasks.iter().par_bridge();
            verdicts.extend(tasks.map(test).collect::<Result<Verdicts>>()?);
        }
        Ok(verdicts)
    }

    fn scores(&self, mut verdicts: Verdicts) -> Vec<TaskReport> {
        let score = |task: &&Task| {
            let (status, score, fault) = match verdicts.remove(&task.id) {
                None => (Status::NotStarted, 0, None),
                Some(None) => (Status::Passed, task.points, None),
                Some(Some(fault)) => (Status::Failed, 0, Some(fault)),
            };
            TaskReport {
                id: task.id,
                status,
                score,
                max_score: task.points,
                message: fault.as_ref().map(message).unwrap_or_default(),
                hidden: fault.is_some_and(|fault| fault.hidden),
            }
        };
        self.tasks.iter().map(score).collect()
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
