//! Running the graded tests, one at a time.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::files::cannot;
use crate::task::Task;

/// What to give [`Scratch::build`](crate::scratch::Scratch::build) for the graded tests.
pub const TARGET: &[&str] = &["--test", "course"];

/// The compiled tests of `tests/course`. Each guards itself against hangs and crashes.
pub struct Runner {
    program: PathBuf,
    names: Vec<String>,
}

pub struct Failure {
    /// How many tests passed before this one.
    pub passed: usize,
    pub test: String,
    pub report: String,
}

impl Failure {
    /// Whether the test ran into a `todo!`.
    pub fn met_a_blank(&self) -> bool {
        self.report.contains("is not written yet")
    }
}

impl Runner {
    pub fn new(program: &Path) -> Result<Self> {
        let listing = Command::new(program)
            .arg("--list")
            .output()
            .with_context(|| cannot("run", program))?;
        let listing = String::from_utf8_lossy(&listing.stdout);
        let names = listing
            .lines()
            .filter_map(|line| line.strip_suffix(": test"));
        Ok(Self {
            program: program.to_owned(),
            names: names.map(String::from).collect(),
        })
    }

    /// The full names of a task's tests, in the order of `source`, which is easiest first.
    pub fn tests(&self, task: &Task, source: &str) -> Result<Vec<&str>> {
        let prefix = format!("{}::", task.test_module());
        let mut tests: Vec<&str> = self
            .names
            .iter()
            .map(String::as_str)
            .filter(|name| name.starts_with(&prefix))
            .collect();
        ensure!(!tests.is_empty(), "{} holds no tests", task.test_file());
        tests.sort_by_key(|name| source.find(&format!("fn {}(", &name[prefix.len()..])));
        Ok(tests)
    }

    /// Runs `tests` until one fails, with `variables` added to their environment.
    pub fn first_failure(
        &self,
        tests: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<Option<Failure>> {
        for (passed, name) in tests.iter().enumerate() {
            let output = Command::new(&self.program)
                .args([name, "--exact", "--nocapture", "--include-ignored"])
                .env("RUST_BACKTRACE", "0")
                .envs(variables.iter().copied())
                .stdin(Stdio::null())
                .output()
                .with_context(|| cannot("run", &self.program))?;
            if !output.status.success() {
                let test = name.rsplit("::").next().unwrap_or(name).to_owned();
                let report = String::from_utf8_lossy(&output.stderr);
                // The tool names the chapter itself, when it says what to do next.
                let report = report
                    .split("\nThe chapter for task")
                    .next()
                    .unwrap_or_default()
                    .into();
                return Ok(Some(Failure {
                    passed,
                    test,
                    report,
                }));
            }
        }
        Ok(None)
    }
}
