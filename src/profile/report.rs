//! What a profile found, as a table and as a trace.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;

/// The most calls that a trace holds.
const TRACED: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub name: Name,
    pub kernel: &'static str,
    pub start: Instant,
    pub time: Duration,
    pub bytes: u64,
    pub flops: u64,
}

/// What a row is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    pub operation: &'static str,
    pub is_backward: bool,
    pub part: Option<&'static str>,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.operation)?;
        f.write_str(if self.is_backward { " backward" } else { "" })?;
        self.part.map_or(Ok(()), |part| write!(f, " ({part})"))
    }
}

/// All the calls of one operation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// A kernel, such as `add`, or all the kernels of a backward rule, such as `matmul backward`.
    pub name: String,
    /// How many kernels ran.
    pub calls: u64,
    /// How long they took in all.
    pub time: Duration,
    /// The size of their inputs and results in all. A broadcast element counts once, and a gather
    /// counts only the elements that it picks.
    pub bytes: u64,
    /// Their floating-point operations (FLOPs), as the shapes imply, whatever the element type.
    ///
    /// A multiply-add of a matrix product is 2. An elementwise kernel does 1 for each result, be it
    /// a sum, a comparison or an exponential. A reduction or a scatter-add does 1 for each element
    /// that it takes in. Copying, gathering and joining do none. A fused kernel counts about as much
    /// as the kernels that it stands for.
    pub flops: u64,
}

/// What [`profile`](super::profile) found. It prints as a table, the slowest operation first.
#[derive(Clone, Debug)]
pub struct Report {
    start: Instant,
    time: Duration,
    rows: BTreeMap<Name, Row>,
    kernels: BTreeMap<Name, Row>,
    calls: Vec<Call>,
}

impl Report {
    pub(super) fn begin() -> Self {
        Self {
            start: Instant::now(),
            time: Duration::ZERO,
            rows: BTreeMap::new(),
            kernels: BTreeMap::new(),
            calls: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, call: Call) {
        let kernel = Name {
            operation: call.kernel,
            part: None,
            ..call.name
        };
        for (rows, name) in [(&mut self.rows, call.name), (&mut self.kernels, kernel)] {
            let row = rows.entry(name).or_insert_with(|| Row {
                name: name.to_string(),
                ..Row::default()
            });
            row.calls += 1;
            row.time += call.time;
            row.bytes += call.bytes;
            row.flops += call.flops;
        }
        if self.calls.len() < TRACED {
            self.calls.push(call);
        }
    }

    pub(super) fn finish(mut self) -> Self {
        self.time = self.start.elapsed();
        self
    }

    /// How long the whole closure took.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The [FLOPs](Row::flops) of all the kernels.
    pub fn flops(&self) -> u64 {
        self.rows.values().map(|row| row.flops).sum()
    }

    /// A row for each operation, the slowest first.
    pub fn rows(&self) -> Vec<Row> {
        slowest_first(&self.rows)
    }

    /// The same calls, with a row for each kind of kernel, whichever operations ran it.
    pub fn kernels(&self) -> Vec<Row> {
        slowest_first(&self.kernels)
    }

    /// Writes the first million calls in the Trace Event format, which <https://ui.perfetto.dev> opens.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. One that was there before is then left whole.
    pub fn save_trace(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let event = |name: &str, start: Duration, time: Duration, args| {
            let [ts, dur] = [start, time].map(|time| time.as_nanos() as f64 / 1e3);
            json!({"name": name, "ph": "X", "ts": ts, "dur": dur, "pid": 1, "tid": 1, "args": args})
        };
        crate::atomic::replace_file(path.as_ref(), |file| {
            let calls: u64 = self.rows.values().map(|row| row.calls).sum();
            let counts = json!({"calls": calls, "traced": self.calls.len()});
            write!(
                file,
                "{{\"traceEvents\":[{}",
                event("profile", Duration::ZERO, self.time, counts)
            )?;
            for call in &self.calls {
                let args = json!({"kernel": call.kernel, "bytes": call.bytes, "flops": call.flops});
                write!(
                    file,
                    ",\n{}",
                    event(
                        &call.name.to_string(),
                        call.start - self.start,
                        call.time,
                        args
                    )
                )?;
            }
            writeln!(file, "]}}")
        })
    }
}

fn slowest_first(rows: &BTreeMap<Name, Row>) -> Vec<Row> {
    let mut rows = Vec::from_iter(rows.values().cloned());
    rows.sort_by_key(|row| Reverse(row.time));
    rows
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REST: &str = "outside kernels";
        let rows = self.rows();
        let width = rows
            .iter()
            .map(|row| row.name.len())
            .fold(REST.len(), usize::max);
        let timed = |name: &str, time: Duration| {
            let share = 100.0 * time.div_duration_f64(self.time.max(Duration::from_nanos(1)));
            format!(
                "{name:width$} {:10.3} {share:5.1}%",
                time.as_secs_f64() * 1e3
            )
        };
        writeln!(
            f,
            "{:width$} {:>10} {:>6} {:>8} {:>10} {:>10}",
            "operation", "ms", "share", "calls", "MB", "MFLOP"
        )?;
        for row in &rows {
            writeln!(
                f,
                "{} {:8} {:10.2} {:10.2}",
                timed(&row.name, row.time),
                row.calls,
                row.bytes as f64 / 1e6,
                row.flops as f64 / 1e6
            )?;
        }
        let in_kernels = rows.iter().map(|row| row.time).sum();
        writeln!(f, "{}", timed(REST, self.time.saturating_sub(in_kernels)))?;
        write!(f, "{}", timed("total", self.time))
    }
}
