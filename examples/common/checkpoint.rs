//! `--save`, `--resume` and `--stop-after`, for every project that trains a network.
//!
//! A project gets its options from [`Checkpoint::parse`], which adds those three. It then loads its
//! data, makes its model, calls [`Checkpoint::restore`], and calls [`Checkpoint::save`] as it goes.
//! It counts its progress in a unit of its own: epochs or steps.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, Parser};
use matchstick::prelude::*;
use matchstick::store::{self, Notes};

/// The version of the notes that this file writes.
const FORMAT: u32 = 1;

#[derive(Args, Clone)]
struct Files {
    /// Keep a checkpoint in FILE as training goes on
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from the checkpoint in FILE, with the options that made it
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Stop early, once N of the run's epochs or steps are done
    #[arg(long, value_name = "N", requires = "save", value_parser = clap::value_parser!(u32).range(1..))]
    stop_after: Option<u32>,
}

/// How far a run has got.
#[derive(Default)]
pub struct Progress {
    /// How many epochs or steps are done.
    pub done: usize,
    /// The points of the loss curve so far.
    pub losses: Vec<f64>,
}

/// Where a run comes from, where it is saved, and what is noted beside its tensors.
#[derive(Clone)]
pub struct Checkpoint {
    files: Files,
    /// Whether this run is the one to write the file. Of several ranks, only one may.
    pub saves: bool,
    /// What is saved with the model. A project may add its own, such as a vocabulary, and finds them
    /// here when it resumes.
    pub notes: Notes,
}

impl Checkpoint {
    /// Parses the command line. `kept` are the options, such as `--batch-size`, that decide the result.
    ///
    /// They are saved. On resuming, those left out come from the checkpoint, and the rest must agree
    /// with it. Each takes one value.
    pub fn parse<Options: Parser>(kept: &[&str]) -> Result<(Options, Self)> {
        let command = Files::augment_args(Options::command());
        let (name, mut matches) = (command.get_name().to_owned(), command.clone().get_matches());
        let files = Files::from_arg_matches(&matches)?;
        let project = format!("{name} {FORMAT}");
        let mut notes = Notes::from([("project".to_owned(), project.clone())]);
        if let Some(path) = &files.resume {
            notes = store::read_notes(path)?;
            ensure!(
                notes.get("project") == Some(&project),
                "{} is not a checkpoint of this version of the project {name}",
                path.display()
            );
            matches = with_saved_options(command, &matches, kept, &notes)
                .with_context(|| format!("cannot resume {}", path.display()))?;
        }
        for &option in kept {
            notes.extend(value(&matches, option).map(|value| (option.to_owned(), value)));
        }
        if let Some(path) = &files.save {
            check_writable(path).with_context(|| format!("cannot save to {}", path.display()))?;
        }
        Ok((
            Options::from_arg_matches(&matches)?,
            Self {
                files,
                saves: true,
                notes,
            },
        ))
    }

    /// Notes what the run learns from, and fails if the run that it resumes learnt from something else.
    ///
    /// `summary` is for people, such as `3000 sentences`. `content` is only checksummed.
    pub fn check_data(&mut self, summary: &str, content: &[u8]) -> Result<()> {
        let mut checksum = flate2::Crc::new();
        checksum.update(content);
        let data = format!("{summary} (checksum {:08x})", checksum.sum());
        let before = self.notes.insert("data".to_owned(), data.clone());
        if let (Some(path), Some(before)) = (&self.files.resume, before) {
            ensure!(
                before == data,
                "cannot resume {}: it was trained on {before}, not on {data}. Pass the same --data",
                path.display()
            );
        }
        Ok(())
    }

    /// Puts the model, the optimiser and the random generator back as they were saved, if the run is
    /// a resumed one. Draw no random number between this and the training.
    pub fn restore(
        &self,
        model: &dyn Module<Tensor>,
        optimizer: &mut dyn Optimizer,
    ) -> Result<Progress> {
        let Some(path) = &self.files.resume else {
            return Ok(Progress::default());
        };
        let notes = store::load_checkpoint(path, model, optimizer)?;
        let read = || {
            let losses = notes.get("losses")?.split_whitespace();
            let progress = Progress {
                done: notes.get("done")?.parse().ok()?,
                losses: losses.map(|x| x.parse().ok()).collect::<Option<_>>()?,
            };
            (!progress.losses.is_empty()).then_some(progress)
        };
        let progress =
            read().with_context(|| format!("{} does not say how far it got", path.display()))?;
        // So that there is a file to find even if no training is left.
        self.save(model, optimizer, &progress)?;
        Ok(progress)
    }

    /// Where to stop, in a run of `total` epochs or steps.
    pub fn end(&self, total: usize) -> usize {
        self.files
            .stop_after
            .map_or(total, |n| total.min(n as usize))
    }

    /// Replaces the file of `--save`, if there is one. `progress` must hold at least one loss.
    pub fn save(
        &self,
        model: &dyn Module<Tensor>,
        optimizer: &dyn Optimizer,
        progress: &Progress,
    ) -> Result<()> {
        let (Some(path), true) = (&self.files.save, self.saves) else {
            return Ok(());
        };
        let losses: Vec<_> = progress.losses.iter().map(f64::to_string).collect();
        let mut notes = self.notes.clone();
        notes.insert("done".to_owned(), progress.done.to_string());
        notes.insert("losses".to_owned(), losses.join(" "));
        Ok(store::save_checkpoint(path, model, optimizer, &notes)?)
    }
}

/// The name by which clap knows `--batch-size`: `batch_size`.
fn id(option: &str) -> String {
    option.trim_start_matches('-').replace('-', "_")
}

/// The text of an option's value, whether it was typed or is a default.
fn value(matches: &ArgMatches, option: &str) -> Option<String> {
    let text = matches.get_raw(&id(option))?.next()?;
    Some(text.to_string_lossy().into_owned())
}

/// Parses the command line again with the saved options added, so that they are checked like any others.
fn with_saved_options(
    command: Command,
    typed: &ArgMatches,
    kept: &[&str],
    notes: &Notes,
) -> Result<ArgMatches> {
    let (mut line, mut clashes): (Vec<OsString>, _) = (env::args_os().collect(), Vec::new());
    for &option in kept {
        let was_typed = typed.value_source(&id(option)) == Some(ValueSource::CommandLine);
        match (
            value(typed, option).filter(|_| was_typed),
            notes.get(option),
        ) {
            (None, Some(saved)) => line.insert(1, format!("{option}={saved}").into()),
            (Some(given), Some(saved)) if !same(&given, saved) => {
                clashes.push(format!("with {option} {saved}, not {given}"));
            }
            (Some(_), None) => clashes.push(format!("without {option}")),
            _ => {}
        }
    }
    ensure!(
        clashes.is_empty(),
        "it was made {}. Leave an option out to use the checkpoint's",
        clashes.join(", and ")
    );
    command.try_get_matches_from(line).map_err(|error| {
        let message = error.to_string();
        let reason = message.lines().next().unwrap_or_default();
        anyhow!("of its options, {}", reason.trim_start_matches("error: "))
    })
}

/// Whether two values are the same, as `0.001` and `1e-3` are.
fn same(a: &str, b: &str) -> bool {
    match (a.parse::<u64>(), b.parse::<u64>(), a.parse::<f64>()) {
        (Ok(a), Ok(b), _) => a == b,
        (_, _, Ok(a)) => b.parse() == Ok(a),
        _ => a == b,
    }
}

/// Finds out before any training whether saving will work, and whether it would destroy something else.
fn check_writable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "it is a folder");
    let holds_something = path.metadata().is_ok_and(|file| file.len() > 0);
    ensure!(
        !holds_something
            || store::read_notes(path).is_ok_and(|notes| notes.contains_key("project")),
        "a file is there already, and it is not a checkpoint"
    );
    let path = std::path::absolute(path)?;
    let folder = path.parent().context("it names no file")?;
    std::fs::create_dir_all(folder)?;
    tempfile::tempfile_in(folder)?;
    Ok(())
}
