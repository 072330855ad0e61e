//! The course tool. It uses nothing from the library, so a student's mistakes cannot break it.

mod audit;
mod book;
mod commands;
mod course;
mod files;
mod kernel;
mod progress;
mod runner;
mod scratch;
mod source;
mod starter;
mod style;
mod task;
mod work;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use course::Course;
use workspace::Workspace;

/// Write a tensor and autodiff library, one task at a time.
#[derive(Parser)]
#[command(version, after_help = "To begin: matchstick new my-course")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a new workspace
    New {
        /// Where to put it: a new or empty folder
        dir: PathBuf,
        /// Fill in the tasks before this one
        #[arg(long, value_name = "TASK")]
        start: Option<String>,
        /// Fill in every task
        #[arg(long, conflicts_with = "start")]
        solved: bool,
    },
    /// Test the task that you are on, or one task or module that you name
    Check {
        /// A task, such as 2.1, or a module, such as 2
        #[arg(value_name = "TASK | MODULE")]
        which: Option<String>,
        /// Test every task
        #[arg(long, conflicts_with = "which")]
        all: bool,
    },
    /// List the tasks, and where you stand on each
    Status,
    /// Show one more hint
    Hint {
        /// The task, if not the one that you are on
        task: Option<String>,
    },
    /// Print a task's reference solution
    Solution {
        /// A task, such as 2.1
        task: String,
    },
    /// Make a task blank again, keeping a backup
    Reset {
        /// A task, such as 2.1
        task: String,
    },
    /// Run a project on your code, borrowing what you have not started
    Run {
        /// A project, such as points
        project: String,
        /// Arguments for the project
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// For authors: prove that the course is sound
    Audit {
        /// A task or a module, if not the whole course
        #[arg(value_name = "TASK | MODULE")]
        which: Option<String>,
    },
    /// What mdBook calls to expand the book's maths and task boxes
    #[command(hide = true)]
    BookPreprocessor {
        /// `supports RENDERER`, when mdBook only asks
        question: Vec<String>,
    },
}

fn main() -> ExitCode {
    execute(Arguments::parse().command).unwrap_or_else(|error| {
        anstream::eprintln!("{} {error:#}", style::bad("error:"));
        ExitCode::from(2)
    })
}

fn execute(command: Command) -> Result<ExitCode> {
    let course = match command {
        Command::Audit { .. } | Command::BookPreprocessor { .. } => Course::nearest()?,
        _ => Course::embedded()?,
    };
    let workspace = || Workspace::find(&course);
    let mut passed = true;
    match command {
        Command::New { dir, start, solved } => {
            commands::new(&course, &dir, start.as_deref(), solved)?
        }
        Command::Check { which, all } => {
            passed = commands::check(&workspace()?, which.as_deref(), all)?
        }
        Command::Status => commands::status(&workspace()?)?,
        Command::Hint { task } => commands::hint(&workspace()?, task.as_deref())?,
        Command::Solution { task } => commands::solution(&course, &task)?,
        Command::Reset { task } => commands::reset(&workspace()?, &task)?,
        Command::Run { project, args } => return commands::run(&workspace()?, &project, &args),
        Command::Audit { which } => passed = audit::audit(&course, which.as_deref())?,
        Command::BookPreprocessor { question } if question.is_empty() => book::preprocess(&course)?,
        Command::BookPreprocessor { .. } => {}
    }
    Ok(ExitCode::from(u8::from(!passed)))
}
