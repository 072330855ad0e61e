//! `matchstick grade`: scoring submissions on nothing of theirs but the holes and their helpers.

mod contest;
mod folder;
mod grader;
mod intake;
mod journal;
mod likeness;
mod meter;
mod report;
mod settings;
mod submission;
mod tally;
mod together;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::build::scratch::Scratch;
use crate::course::Course;
use crate::course::task::{Task, TaskId};
use crate::system::{machine, process};
use crate::verdict::batch;
use contest::Contest;
use folder::{Folder, Graded};
use grader::Grader;
use intake::Handin;
use journal::Journal;
use likeness::{Likeness, Prints};
use meter::Meter;
use report::{Format, Report, Writer};
use settings::Settings;
use submission::on_own_thread;

#[derive(clap::Args)]
pub struct GradeOptions {
    /// Each student's folder or zip file, or an export from Canvas, Moodle or Gradescope
    #[arg(required = true, value_name = "SUBMISSIONS")]
    paths: Vec<PathBuf>,
    /// Your course file. Without one, every task counts
    #[arg(long, value_name = "FILE")]
    pub course: Option<PathBuf>,
    /// Write the gradebook, feedback, a summary and the written answers into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The class list as CSV, for the students' ids in the gradebook
    #[arg(long, value_name = "FILE", requires = "out")]
    roster: Option<PathBuf>,
    /// The seed of the tests' random inputs. Students have seen 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Grade only these tasks or modules, such as 2.1,2.2
    #[arg(long, value_name = "TASK | MODULE", value_delimiter = ',')]
    only: Vec<String>,
    /// What to print for each submission [default: text, or with --out nothing]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Also print each report as it stands after each task, for a run that may be cut short
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    contest: Contest,
}

/// The assigned tasks that `only` names, or all if it names none.
pub fn chosen<'a>(course: &'a Course, only: &[String]) -> Result<Vec<&'a Task>> {
    for name in only {
        ensure!(
            course.select(name)?.iter().any(|task| !task.unassigned),
            "the course file assigns nothing in {name}"
        );
    }
    let named = course.select_all(only)?;
    let counts = |task: &&Task| !task.unassigned && (only.is_empty() || named.contains(&task.id));
    Ok(course.tasks.iter().filter(counts).collect())
}

/// Reports on each submission, in order.
pub fn grade(course: &Course, options: &GradeOptions) -> Result<()> {
    let tasks = chosen(course, &options.only)?;
    let (settings, cache) = (Settings::new(course, options.seed)?, machine::cache()?);
    let folder = options
        .out
        .as_ref()
        .map(|dir| Folder::open(dir, course, &tasks, options));
    let folder = folder.transpose()?;
    let records = folder
        .as_ref()
        .map_or(cache.join("journal"), Folder::journal);
    let journal = Journal::new(records, course, &tasks, &settings);
    process::stop_on_signals()?;
    let scratch = Scratch::open(&cache, "grade")?;
    let unpacked = tempfile::tempdir_in(scratch.workroom())?;
    let handins = intake::list(course, &options.paths, unpacked.path());
    let meter = Meter::new(handins.len());
    let mut grader = Grader {
        course,
        tasks: &tasks,
        settings: &settings,
        cache: &cache,
        scratch: &scratch,
        journal: &journal,
        meter: &meter,
        started: BTreeSet::new(),
    };

    // A first pass, since the first report may have to name the last submission.
    let mut likeness = Likeness::new(course, &tasks);
    let survey = |handin| on_own_thread(|| survey(&grader, &likeness, handin).unwrap_or_default());
    let surveys = handins.par_iter().map(survey).collect::<Result<Vec<_>>>()?;
    for (started, prints) in surveys {
        grader.started.extend(started);
        likeness.add(prints);
    }

    let format = options.format.or(folder.is_none().then_some(Format::Text));
    let writer = Mutex::new(format.map(|format| Writer::new(format, course, std::io::stdout())));
    let print = |report: &Report| match &mut *writer.lock().unwrap() {
        Some(writer) => meter.aside(|| writer.write(report)),
        None => Ok(()),
    };
    let show = |report: Report| {
        if options.partial {
            print(&report)
        } else {
            Ok(())
        }
    };
    let size = handins.len().div_ceil(handins.len().div_ceil(batch::MOST));
    let mut class = Vec::new();
    for (number, handin) in handins.iter().enumerate() {
        if number % size == 0 {
            let dirs = handins[number..]
                .iter()
                .take(size)
                .flat_map(|it| it.dir.as_deref());
            together::settle(&grader, &Vec::from_iter(dirs))?;
        }
        let mut graded = on_own_thread(|| {
            let submission = match handin.read(course) {
                Ok(submission) => submission,
                Err(error) => return Ok(Graded::new(handin, grader.refuse(&handin.name, error))),
            };
            let mut graded = Graded::new(handin, grader.report(&handin.name, &submission, &show)?);
            if let Some(folder) = &folder {
                graded.answers = folder.answers(&submission);
            }
            anyhow::Ok(graded)
        })??;
        graded.report.flags = likeness.flags(number, &handins);
        meter.count(&graded.report);
        print(&graded.report)?;
        class.extend(folder.is_some().then_some(graded));
    }
    options.contest.rank(&grader, &mut class)?;
    drop(meter);
    (writer.into_inner().unwrap()).map_or(Ok(()), Writer::finish)?;
    match folder {
        Some(folder) => folder.write(&class, &likeness)?,
        None => journal.forget(),
    }
    Ok(())
}

/// The tasks that a submission has started, and what it is compared by.
fn survey(grader: &Grader, likeness: &Likeness, handin: &Handin) -> Option<(Vec<TaskId>, Prints)> {
    let Grader { course, meter, .. } = *grader;
    let (name, submission) = (&handin.name, handin.read(course).ok()?);
    if submission.is_of_a_class && course.class.is_none() {
        let advice = "Without --course, the tasks that came filled in earn points";
        meter.warn(&format!("{name} was made for a class. {advice}."));
    }
    let started = grader::started_in(course, grader.tasks, &submission);
    let started = Vec::from_iter(started.iter().map(|task| task.id));
    let fingerprint = submission.fingerprint(course);
    let is_known = |&id: &TaskId| {
        grader
            .journal
            .recall::<report::Verdict>(id, fingerprint)
            .is_some()
    };
    if !started.is_empty() && started.iter().all(is_known) {
        meter.say(name, "was graded by an earlier run, and has not changed");
    }
    let prints = likeness.prints(&submission.files, submission.is_of_first_release);
    Some((started, prints))
}
