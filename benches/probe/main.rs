//! Single measurements, each printed as JSON: `cargo bench --bench probe -- --help`.

#[path = "../workloads/definitions.rs"]
mod definitions;
#[path = "../workloads/device.rs"]
mod device;
mod limits;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use matchstick::profile::profile;
use serde_json::json;

use definitions::{Sizes, WORKLOADS};

/// Times one workload, or with none the machine's own limits
#[derive(Parser)]
#[command(name = "probe", allow_negative_numbers = true)]
struct Options {
    /// A workload, such as gpt_step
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
        println!("{}", limits::measure());
        return Ok(());
    };
    let found = WORKLOADS.iter().find(|(known, _)| *known == name);
    let (_, set_up) =
        found.with_context(|| format!("choose one of {:?}", WORKLOADS.map(|(name, _)| name)))?;
    let mut workload = device::prepare(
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
    let ms = 1e3 * median_seconds(&mut workload);
    if let Some(path) = options.trace {
        let ((), report) = profile(workload);
        eprintln!("{report}");
        report
            .save_trace(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!("{}", json!({"name": name, "ms": ms}));
    Ok(())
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

/// As for PyTorch: three calls to warm up, and then at least seven that take at least a second.
fn median_seconds(work: &mut dyn FnMut()) -> f64 {
    (0..3).for_each(|_| work());
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < 7 || start.elapsed().as_secs() < 1 {
        let call = Instant::now();
        work();
        times.push(call.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
