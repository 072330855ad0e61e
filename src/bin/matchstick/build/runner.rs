//! Running the graded tests, up to the first that fails.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::course::task::Task;
use crate::system::files::cannot;
use crate::system::process::{Limits, Running};

/// The limits that tests set for themselves.
const USUAL_SECONDS: u64 = 10;
const SLOW_SECONDS: u64 = 30;
/// How long after its limit a test is given to stop itself.
const GRACE_SECONDS: u64 = 20;

const SLOW: &str = "the test passed, but slowly";

/// The compiled tests of `tests/course`. Each guards itself against hangs and crashes.
pub struct Runner {
    program: PathBuf,
    names: Vec<String>,
    /// How many tests run at once.
    width: usize,
    confinement: Option<Confinement>,
}

/// For code that is not the user's own. Whatever the environment says, each test has this seed and
/// limit, a new folder in `dir` to run in, and a process group that is killed when it ends.
#[derive(Clone)]
pub struct Confinement {
    pub seed: u64,
    /// `None` leaves each test its own.
    pub seconds: Option<u64>,
    pub dir: PathBuf,
    /// A test that is named here, and takes longer than this to pass, is a [`Failure::is_slow`].
    pub patience: BTreeMap<String, Duration>,
}

#[derive(Clone)]
pub struct Failure {
    /// How many tests passed before this one.
    pub passed: usize,
    pub test: String,
    pub report: String,
}

impl Failure {
    pub fn is_slow(&self) -> bool {
        self.report == SLOW
    }

    /// Whether the test ran into a `todo!`.
    pub fn met_a_blank(&self) -> bool {
        self.report.contains("is not written yet")
    }
}

/// The limit that the test with this full name sets for itself in `source`, in seconds.
pub fn own_limit(name: &str, source: &str) -> u64 {
    let start = format!("fn {}(", name.rsplit("::").next().unwrap_or(name));
    let mut tests = source.split("#[test]");
    match tests.any(|test| test.contains(&start) && test.contains("grade_slow(")) {
        true => SLOW_SECONDS,
        false => USUAL_SECONDS,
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
            width: 1,
            confinement: None,
        })
    }

    pub fn confine(&mut self, confinement: Confinement) {
        self.confinement = Some(confinement);
    }

    /// From now on, later tests run beside the one that is awaited, and are stopped if that fails.
    pub fn use_every_core(&mut self) {
        // Tests are awaited in order, so some in the queue have ended and hold no core.
        self.width = 2 + std::thread::available_parallelism().map_or(1, usize::from);
    }

    /// As [`use_every_core`](Self::use_every_core), for one of `jobs` that run at once. No test
    /// waits for a core.
    pub fn share_cores(&mut self, jobs: usize) {
        self.width = (rayon::current_num_threads() / jobs.max(1)).max(1);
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
        tests.sort_by_key(|name| {
            // An instructor's tests are in other files, and come last.
            source
                .find(&format!("fn {}(", &name[prefix.len()..]))
                .unwrap_or(usize::MAX)
        });
        Ok(tests)
    }

    /// Runs `tests` until one fails, with `variables` added to their environment.
    pub fn first_failure(
        &self,
        tests: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<Option<Failure>> {
        let (mut waiting, mut running) = (tests.iter(), VecDeque::new());
        for (passed, name) in tests.iter().enumerate() {
            for name in waiting.by_ref().take(self.width - running.len()) {
                running.push_back(self.start(name, variables)?);
            }
            let (test, _room) = running.pop_front().expect("it has been started");
            if let Some(report) = self.finish(name, test)? {
                // The tool names the chapter itself, when it says what to do next.
                let report = report.split("\nThe chapter for task").next();
                return Ok(Some(Failure {
                    passed,
                    test: name.rsplit("::").next().unwrap_or(name).to_owned(),
                    report: report.unwrap_or_default().into(),
                }));
            }
        }
        Ok(None)
    }

    /// Starts one test, perhaps in a folder of its own.
    fn start(&self, name: &str, variables: &[(&str, &str)]) -> Result<(Running, Option<TempDir>)> {
        let mut test = Command::new(&self.program);
        test.args([name, "--exact", "--nocapture", "--include-ignored"])
            .args(["--color", "never"])
            .env("RUST_BACKTRACE", "0")
            .env_remove("MATCHSTICK_IN_CHILD")
            .envs(variables.iter().copied())
            .stderr(Stdio::piped());
        let (mut limits, mut own_room) = (None, None);
        if let Some(Confinement {
            seed, seconds, dir, ..
        }) = &self.confinement
        {
            let room = tempfile::tempdir_in(dir).with_context(|| cannot("write in", dir))?;
            test.env_remove("MATCHSTICK_TIMEOUT")
                .envs(seconds.map(|seconds| ("MATCHSTICK_TIMEOUT", seconds.to_string())))
                .env("MATCHSTICK_SEED", seed.to_string())
                .envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, room.path())))
                .current_dir(&room);
            let time = Duration::from_secs(seconds.unwrap_or(SLOW_SECONDS) + GRACE_SECONDS);
            (limits, own_room) = (Some(Limits { time, bytes: None }), Some(room));
        }
        let test = Running::start_parent(&mut test, limits);
        Ok((
            test.with_context(|| cannot("run", &self.program))?,
            own_room,
        ))
    }

    /// Waits for a test, and returns its report if it fails.
    fn finish(&self, name: &str, test: Running) -> Result<Option<String>> {
        let (mut one_passed, began) = (false, Instant::now());
        let ended = test.finish(|line| {
            one_passed |= line.starts_with(b"test result: ok. 1 passed;");
            false
        });
        let ended = ended.with_context(|| cannot("run", &self.program))?;
        let patience = self.confinement.iter().find_map(|it| it.patience.get(name));
        let is_slow = patience.is_some_and(|&patience| began.elapsed() > patience);
        Ok(match ended.status {
            Some(status) if status.success() && one_passed => is_slow.then(|| SLOW.into()),
            Some(status) if status.success() => Some("the test did not run to its end".into()),
            Some(status) if ended.stderr.is_empty() => {
                Some(format!("the test ended with {status}"))
            }
            Some(_) => Some(ended.stderr),
            None => Some("the test ran out of time, and was stopped".into()),
        })
    }
}
