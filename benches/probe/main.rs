//! Single measurements, each printed as JSON: `cargo bench --bench probe -- --help`.

mod limits;
#[path = "../models/definitions.rs"]
mod models;
#[path = "../workloads/timing.rs"]
mod timing;
#[path = "../workloads/workload.rs"]
mod workload;
#[path = "../workloads/definitions.rs"]
mod workloads;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use matchstick::profile::profile;
use serde_json::json;

use workload::{Sizes, prepare};

/// Times one workload, or with none the machine's own limits
#[derive(Parser)]
#[command(name = "probe", allow_negative_numbers = true)]
struct Options {
    /// A workload or a model, such as gpt_step
    workload: Option<String>,
    /// Multiplies the batch, or the rows of a matrix
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=100))]
    scale: u8,
    /// Is added to every size that it can be
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(i8).range(-5..=5))]
    nudge: i8,
    /// Also profiles one call, prints the table, and writes a trace for Perfetto to this file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Counts what one call asks of the GPU, and does not time it
    #[cfg(feature = "gpu")]
    #[arg(long)]
    count: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let Some(name) = options.workload else {
        println!("{}", limits::measure(options.scale.into()));
        return Ok(());
    };
    let all = || workloads::WORKLOADS.iter().chain(&models::MODELS);
    let found = all().find(|(known, _)| *known == name);
    let (_, set_up) = found
        .with_context(|| format!("choose one of {:?}", Vec::from_iter(all().map(|it| it.0))))?;
    let mut workload = prepare(
        *set_up,
        Sizes {
            scale: options.scale.into(),
            nudge: options.nudge.into(),
        },
    );
    #[cfg(feature = "gpu")]
    if options.count {
        println!("{}", gpu_counts(&mut workload)?);
        return Ok(());
    }
    let ms = timing::median_ms(&mut workload, [3, 7], 1.0);
    if let Some(path) = options.trace {
        let ((), report) = profile(workload);
        eprintln!("{report}");
        report
            .save_trace(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!(
        "{}",
        json!({"name": name, "ms": ms, "mb": peak_mb().unwrap_or(f64::NAN)})
    );
    Ok(())
}

/// The most memory that this process has held, where the system says.
fn peak_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

#[cfg(feature = "gpu")]
fn gpu_counts(workload: &mut dyn FnMut()) -> Result<serde_json::Value> {
    use matchstick::tensor_ops::gpu;

    let adapter = gpu::adapter()?;
    workload();
    let ((), counts) = gpu::count(workload);
    Ok(json!({
        "adapter": adapter.name,
        "is_software": adapter.is_software,
        "dispatches": counts.dispatches,
        "kernel_bytes": counts.kernel_bytes,
        "uploaded_bytes": counts.uploaded_bytes,
        "downloaded_bytes": counts.downloaded_bytes,
    }))
}
