//! A running copy of the `lab` example, which may panic, hang or crash.

use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::switch;

const PATIENCE: Duration = Duration::from_secs(5);
const MOST_LINE_BYTES: u64 = 4 << 20;
const MOST_PRINTED_LINES: usize = 20;
/// What the line that holds an answer begins with.
const MARK: char = '\u{1}';

/// It is killed when this is dropped, and ends by itself if the tool does.
pub struct Worker {
    child: Child,
    lines: Receiver<String>,
}

/// Why a worker gave no answer.
#[derive(Default)]
pub struct Failure {
    /// What the code did, such as `panicked`.
    pub deed: String,
    pub detail: String,
    /// The calls that led to a panic, innermost first.
    pub trace: String,
    pub printed: Vec<String>,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self {
            deed: "could not be run".into(),
            detail: error.to_string(),
            ..Self::default()
        }
    }
}

impl Worker {
    pub fn start(program: &Path, versions: &str) -> Result<Self, Failure> {
        let (reader, writer) = io::pipe()?;
        let child = Command::new(program)
            .envs([(switch::VARIABLE, versions), ("RUST_BACKTRACE", "0")])
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let (sender, lines) = mpsc::sync_channel(16);
        thread::spawn(move || relay(reader, &sender));
        Ok(Self { child, lines })
    }

    /// The answer to `request`, with the first lines that were printed on the way.
    pub fn ask(&mut self, request: &Value) -> Result<Value, Failure> {
        let input = self.child.stdin.as_mut().expect("it is piped");
        input.write_all(format!("{request}\n").as_bytes())?;
        let (deadline, mut failure) = (Instant::now() + PATIENCE, Failure::default());
        let ending = loop {
            // Code that prints without end always has another line ready.
            let left = deadline.checked_duration_since(Instant::now());
            let line = match left.map(|left| self.lines.recv_timeout(left)) {
                Some(Ok(line)) => line,
                Some(Err(ending)) => break ending,
                None => break RecvTimeoutError::Timeout,
            };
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
        failure.deed = match ending {
            RecvTimeoutError::Timeout => {
                format!("was stopped after {} seconds", PATIENCE.as_secs())
            }
            RecvTimeoutError::Disconnected => "crashed".into(),
        };
        if ending == RecvTimeoutError::Timeout {
            failure.detail = "A loop never ends, or does far more work than it needs.".into();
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

fn relay(output: PipeReader, lines: &SyncSender<String>) -> Option<()> {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        let read = (&mut output)
            .take(MOST_LINE_BYTES)
            .read_until(b'\n', &mut line);
        read.ok().filter(|&count| count > 0)?;
        lines
            .send(String::from_utf8_lossy(&line).trim_end().into())
            .ok()?;
    }
}
