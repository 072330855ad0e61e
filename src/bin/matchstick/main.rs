//! The course tool. It uses nothing from the library, so a student's mistakes cannot break it.
//!
//! Each module uses only those declared before it.

mod style;

mod system;

mod source;

mod course;

mod workspace;

mod build;

mod verdict;

mod update;

mod grade;

mod lab;

mod audit;

mod commands;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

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
        /// Your instructor's course file
        #[arg(long, value_name = "FILE")]
        course: Option<PathBuf>,
    },
    /// Test the task that you are on, or one task or module that you name
    Check {
        /// A task, such as 2.1, or a module, such as 2
        #[arg(value_name = "TASK | MODULE")]
        which: Option<String>,
        /// Test every task
        #[arg(long, conflicts_with = "which")]
        all: bool,
        /// Use the reference in place of your code for this task or module
        #[arg(long, value_name = "TASK")]
        borrow: Vec<String>,
        /// End with the line to work on, and no command
        #[arg(long, hide = true)]
        for_lab: bool,
    },
    /// Check on every save, and go on to the next task when one passes
    Watch {
        /// The task to begin with, if not the one that you are on
        task: Option<String>,
        /// Use the reference in place of your code for this task or module
        #[arg(long, value_name = "TASK")]
        borrow: Vec<String>,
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
        /// Use the reference in place of your code for this task or module
        #[arg(long, value_name = "TASK")]
        borrow: Vec<String>,
        /// Arguments for the project
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Read the book, check each save and see your code run, in a browser
    Lab {
        /// The port to listen on, or 0 for any [default: 7117, or any if that is taken]
        #[arg(long)]
        port: Option<u16>,
        /// Use the reference in place of your code for this task or module
        #[arg(long, value_name = "TASK")]
        borrow: Vec<String>,
    },
    /// Write a small zip file to hand in, and say what is still blank
    Pack {
        /// The file to write [default: submission.zip in the workspace]
        #[arg(value_name = "OUT.zip")]
        zip: Option<PathBuf>,
    },
    /// Move your workspace to this tool's course, keeping your work
    Update,
    /// Check what is installed, and say how to get what is missing
    Doctor {
        /// Test and time your GPU instead, and print a report that you can send with a bug
        #[arg(long)]
        gpu: bool,
    },
    /// Print a script that completes these commands in your shell
    Completions {
        /// The shell that you use
        shell: clap_complete::Shell,
    },
    /// For instructors: score submissions
    Grade(grade::GradeOptions),
    /// For instructors: write a sample course file
    Class {
        /// Where to put it: a new or empty folder
        dir: PathBuf,
    },
    /// For instructors: print a course file's questions as a marking sheet
    Rubric {
        /// The course file
        #[arg(value_name = "FILE")]
        course: PathBuf,
    },
    /// For instructors: write an autograder for Gradescope
    Gradescope(commands::GradescopeOptions),
    /// For authors: prove that the course is sound
    Audit(audit::AuditOptions),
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
    let course = match &command {
        Command::Audit(_) | Command::BookPreprocessor { .. } => Course::nearest()?,
        Command::New {
            course: Some(file), ..
        }
        | Command::Grade(grade::GradeOptions {
            course: Some(file), ..
        })
        | Command::Gradescope(commands::GradescopeOptions {
            course: Some(file), ..
        })
        | Command::Rubric { course: file } => Course::embedded()?.for_class(file)?,
        // A workspace's course file is the student's to edit, so no instructor's command reads it.
        Command::Class { .. } | Command::Grade(_) | Command::Gradescope(_) => Course::embedded()?,
        // These must work in a workspace whose course file is damaged.
        Command::Doctor { .. } | Command::Completions { .. } => Course::embedded()?,
        _ => workspace::with_class(Course::embedded()?)?,
    };
    let workspace = || Workspace::find(&course);
    let updated = || workspace()?.in_todays_layout();
    let mut passed = true;
    match command {
        Command::New {
            dir, start, solved, ..
        } => commands::new(&course, &dir, start.as_deref(), solved)?,
        Command::Check {
            which,
            all,
            borrow,
            for_lab,
        } => passed = commands::check(&workspace()?, which.as_deref(), all, &borrow, for_lab)?,
        Command::Watch { task, borrow } => {
            commands::watch(&workspace()?, task.as_deref(), &borrow)?
        }
        Command::Status => commands::status(&workspace()?)?,
        Command::Hint { task } => commands::hint(&workspace()?, task.as_deref())?,
        Command::Solution { task } => commands::solution(&course, &task)?,
        Command::Reset { task } => commands::reset(&updated()?, &task)?,
        Command::Run {
            project,
            borrow,
            args,
        } => return commands::run(&updated()?, &project, &borrow, &args),
        Command::Lab { port, borrow } => {
            let root = updated()?.root;
            lab::lab(course, root, port, &borrow)?
        }
        Command::Pack { zip } => commands::pack(&workspace()?, zip.as_deref())?,
        Command::Update => commands::update(&course)?,
        Command::Doctor { gpu: false } => passed = commands::doctor(course),
        Command::Doctor { gpu: true } => passed = commands::gpu_doctor(&course)?,
        Command::Completions { shell } => {
            // clap_complete would panic if the reader went away.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "matchstick", &mut script);
            style::say!("{}", String::from_utf8(script)?.trim_end());
        }
        Command::Grade(options) => grade::grade(&course, &options)?,
        Command::Class { dir } => commands::class(&course, &dir)?,
        Command::Rubric { .. } => commands::rubric(&course)?,
        Command::Gradescope(options) => commands::gradescope(&course, &options)?,
        Command::Audit(options) => passed = audit::audit(&course, &options)?,
        Command::BookPreprocessor { question } if question.is_empty() => {
            course::book::preprocess(&course)?
        }
        Command::BookPreprocessor { .. } => {}
    }
    Ok(ExitCode::from(u8::from(!passed)))
}
