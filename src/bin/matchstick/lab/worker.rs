//! A running copy of the `lab` example, which may panic, hang or crash.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::build::switch;
use crate::system::process;

const PATIENCE: Duration = Duration::from_secs(5);
const MOST_LINE_BYTES: u64 = 4 << 20;
const MOST_PRINTED_LINES: usize = 20;
/// What the line that holds an answer begins with.
const MARK: char = '\u{1}';

/// It is killed when this is dropped, and ends by itself if the tool does.
pub struct Worker {
    child: Child,
    lines: Receiver<Vec<u8>>,
}

/// Why a worker gave no answer.
#[derive(Default)]
pub struct WorkerFailure {
    /// What the code did, such as `panicked`.
    pub deed: String,
    pub detail: String,
    /// The calls that led to a panic, innermost first.
    pub trace: String,
    pub printed: Vec<String>,
}

impl From<io::Error> for WorkerFailure {
    fn from(error: io::Error) -> Self {
        Self {
            deed: "could not be run".into(),
            detail: error.to_string(),
            ..Self::default()
        }
    }
}

impl Worker {
    pub fn start(program: &Path, versions: &str) -> Result<Self, WorkerFailure> {
        let (reader, writer) = io::pipe()?;
        let child = Command::new(program)
            .envs([(switch::VARIABLE, versions), ("RUST_BACKTRACE", "0")])
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let lines = process::lines(reader, MOST_LINE_BYTES);
        Ok(Self { child, lines })
    }

    /// The answer to `request`, with the first lines that were printed on the way.
    pub fn ask(&mut self, request: &Value) -> Result<Value, WorkerFailure> {
        let input = self.child.stdin.as_mut().expect("it is piped");
        input.write_all(format!("{request}\n").as_bytes())?;
        let (deadline, mut failure) = (Instant::now() + PATIENCE, WorkerFailure::default());
        let ending = loop {
            // Code that prints without end always has another line ready.
            let left = deadline.checked_duration_since(Instant::now());
            let line = match left.map(|left| self.lines.recv_timeout(left)) {
                Some(Ok(line)) => line,
                Some(Err(ending)) => break ending,
                None => break RecvTimeoutError::Timeout,
            };
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_end();
            let answer = line.strip_prefix(MARK).map(serde_json::from_str);
            if let Some(Ok(Value::Object(mut answer))) = answer {
                if let (Some(Value::String(panic)), Some(Value::String(trace))) =
                    (answer.remove("panic"), answer.remove("trace"))
                {
                    (failure.deed, failure.detail, failure.trace) =
                        ("panicked".into(), panic, trace);
                    return Err(failure);
                }
                answer.insert("printed".into(), failure.printed.into());
                return Ok(answer.into());
            }
            if line.contains("has overflowed its stack") {
                failure.detail = "The stack overflowed: a recursion never ends.".into();
            } else if line.starts_with("memory allocation of") {
                failure.detail = "It ran out of memory: the limit is 1 GiB.".into();
            } else if !line.is_empty() && failure.printed.len() < MOST_PRINTED_LINES {
                failure.printed.push(line.chars().take(200).collect());
            }
        };
        match ending {
            RecvTimeoutError::Timeout => {
                failure.deed = format!("was stopped after {} seconds", PATIENCE.as_secs());
                failure.detail = "A loop never ends, or does far more work than it needs.".into();
            }
            RecvTimeoutError::Disconnected => failure.deed = "crashed".into(),
        }
        Err(failure)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
