//! Scoring the models of task 5.7, by running the `contest` project on what `grade` takes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::folder::Graded;
use super::grader::{Grader, additions};
use super::intake::Handin;
use super::likeness::hash;
use super::report::{Status, TaskReport};
use super::submission::on_own_thread;
use crate::build::scratch::Scratch;
use crate::build::switch::{self, Version};
use crate::course::task::{Task, TaskId};
use crate::system::files::cannot;
use crate::system::process::{Limits, Running};
use crate::verdict::batch::{self, Share};
use crate::verdict::judge::Judge;
use crate::verdict::trial::SUBMITTED;

pub const TASK: TaskId = TaskId {
    module: 5,
    number: 7,
};

const TARGET: &[&str] = &["--example=contest", "--features=projects"];

/// How long a run with the whole budget may take, besides a minute to start and to be scored.
const WHOLE_RUN: Duration = Duration::from_secs(1800);

/// Bits per character, or why there are none.
pub type Score = Result<f64, String>;

#[derive(clap::Args)]
pub struct Contest {
    /// The text on which task 5.7's models are ranked [default: generated fables]
    #[arg(long = "contest-data", value_name = "FILE", requires = "out", value_parser = text)]
    pub data: Option<PathBuf>,
    /// How much of the contest's budget each of them trains with
    #[arg(long = "contest-fraction", value_name = "F", requires = "out")]
    #[arg(default_value_t = 0.001, value_parser = fraction)]
    pub fraction: f64,
}

fn text(path: &str) -> std::io::Result<PathBuf> {
    // The contest comes last, so a file that it could not read must be refused now.
    fs::read_to_string(path)?;
    fs::canonicalize(path)
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|it| (5e-6..=1.0).contains(it));
    fraction.ok_or("it must be a number from 0.000005 to 1")
}

impl Contest {
    /// Gives a score to each of `class` that has passed the task.
    pub fn rank(&self, grader: &Grader, class: &mut [Graded]) -> Result<()> {
        let Grader {
            course,
            journal,
            settings,
            ..
        } = *grader;
        let read = |path: &PathBuf| fs::read(path).with_context(|| cannot("read", path));
        let rules = hash((
            self.data.as_ref().map(read).transpose()?,
            self.fraction.to_bits(),
        ));
        let is_passed = |task: &TaskReport| task.id == TASK && task.status == Status::Passed;
        let entrants = class
            .iter_mut()
            .filter(|it| it.report.tasks.iter().any(is_passed));
        for entrants in Vec::from_iter(entrants).chunks_mut(batch::MOST) {
            let (task, mut shares, mut waiting) =
                (course.task(&TASK.to_string())?, Vec::new(), Vec::new());
            for (student, graded) in entrants.iter_mut().enumerate() {
                on_own_thread(|| {
                    let submission = graded.handin.read(course).ok()?;
                    let subject = (submission.fingerprint(course), rules);
                    graded.contest = journal.recall(TASK, subject);
                    graded.contest.is_none().then(|| {
                        let (files, additions) =
                            (&submission.files, additions(course, &submission));
                        shares.extend(Share::new(
                            course,
                            student,
                            course.holes_of(task),
                            files,
                            &additions,
                        ));
                        waiting.push((student, subject));
                    })
                })?;
            }
            let Some(&(first, _)) = waiting.first() else {
                continue;
            };
            grader
                .meter
                .say(&entrants[first].handin.name, "building the contest");
            let scratch = Scratch::open(grader.cache, "batch")?;
            let shared =
                batch::build_program(course, &scratch, settings.build, TASK, TARGET, &mut shares)?;
            for (student, subject) in waiting {
                let handin = entrants[student].handin;
                grader.meter.say(&handin.name, "running the contest");
                let score = match &shared {
                    Some(program) if shares.iter().any(|share| share.student == student) => {
                        self.run(grader, program, student)?
                    }
                    _ => match on_own_thread(|| build_alone(grader, task, handin))?? {
                        Some(program) => self.run(grader, &program, SUBMITTED)?,
                        None => Err("it does not compile as part of the project".into()),
                    },
                };
                journal.record(TASK, subject, &score)?;
                entrants[student].contest = Some(score);
            }
        }
        Ok(())
    }

    /// Runs `program` on the version of the task at `index`.
    fn run(&self, grader: &Grader, program: &Path, index: usize) -> Result<Score> {
        let Grader {
            course,
            scratch,
            settings,
            ..
        } = *grader;
        let room = tempfile::tempdir_in(scratch.workroom())?;
        let setting = switch::setting(course, |hole| match hole.task.id == TASK {
            true => Version::Other(index),
            false => Version::Reference,
        });
        let mut contest = Command::new(program);
        contest
            .arg(format!("--fraction={}", self.fraction))
            .arg(format!("--seed={}", settings.seed))
            .args(
                self.data
                    .iter()
                    .flat_map(|data| ["--data".as_ref(), data.as_os_str()]),
            )
            .envs([(switch::VARIABLE, &*setting), ("RUST_BACKTRACE", "0")])
            .current_dir(&room)
            .stderr(Stdio::piped());
        let time = Duration::from_secs(60) + WHOLE_RUN.mul_f64(self.fraction);
        let limits = Some(Limits {
            time,
            ..settings.build
        });
        let mut last = String::new();
        let hear = |line: &[u8]| {
            last = String::from_utf8_lossy(line).into();
            false
        };
        let ended = Running::start(&mut contest, limits).and_then(|it| it.finish(hear));
        let ended = ended.with_context(|| cannot("run", program))?;
        let complaint = ended
            .stderr
            .lines()
            .rfind(|line| !line.is_empty() && !line.starts_with("note:"));
        let complaint = String::from_iter(complaint.unwrap_or_default().chars().take(200));
        let bits = last.strip_prefix("bits_per_character=");
        let bits = bits.and_then(|rest| rest.split(' ').next()?.parse::<f64>().ok());
        Ok(match (ended.status, bits) {
            (None, _) => Err(format!("it was stopped after {} s", time.as_secs())),
            // The project says this once it has the text, and before it calls the student's code.
            _ if !ended.stderr.contains("training on ") => {
                bail!("the contest cannot start: {complaint}")
            }
            (Some(status), Some(bits)) if status.success() && bits.is_finite() => Ok(bits),
            _ => Err(complaint),
        })
    }
}

/// The project, for code that cannot share a build.
fn build_alone(grader: &Grader, task: &Task, handin: &Handin) -> Result<Option<PathBuf>> {
    let Grader {
        course,
        scratch,
        settings,
        ..
    } = *grader;
    let submission = handin.read(course).map_err(anyhow::Error::msg)?;
    let judge = Judge {
        course,
        scratch,
        limits: Some(settings.build),
        tested: &BTreeSet::from([TASK]),
        files: &submission.files,
        additions: &additions(course, &submission),
        say: &|_| {},
    };
    // This leaves their package in the scratch folder.
    if judge.compile(&[task])?.trials.is_empty() {
        return Ok(None);
    }
    let build = scratch.build_within(TARGET, settings.build)?;
    Ok(build.program.filter(|_| build.errors.is_empty()))
}
