//! Times an expression and a reduction over compressed files. `compare_blosc2.py` runs it beside
//! Python-Blosc2, one step to a process.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use matchstick::prelude::*;
use matchstick::store::blosc2::{Array, Config, Storage, with_config};
use matchstick::store::chunks::{Expr, Reduce};

/// A row of f32 takes 16 KiB.
const COLUMNS: usize = 4096;

#[derive(Parser)]
struct Options {
    /// What to do, in order
    #[arg(value_enum, default_values = ["make", "expression", "reduction"])]
    steps: Vec<Step>,
    /// Where the files are, if not in a temporary folder
    #[arg(long)]
    folder: Option<PathBuf>,
    /// The size of the two operands together, before compression
    #[arg(long, default_value_t = 256)]
    mib: usize,
    /// How many threads to use, or 0 for all
    #[arg(long, default_value_t = 0)]
    threads: usize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Step {
    /// Write the operands, a.b2nd and b.b2nd
    Make,
    /// Write (a - b) * (a + 1.5) to matchstick.b2nd
    Expression,
    /// Sum a * b
    Reduction,
}

fn main() -> Result<()> {
    let (options, temporary) = (Options::parse(), tempfile::tempdir()?);
    let folder = options.folder.as_deref().unwrap_or(temporary.path());
    let mut config = Config::default();
    config.threads = options.threads;
    Config::set_defaults(config)?;
    for step in options.steps {
        let start = Instant::now();
        let sum = run(step, folder, options.mib)?;
        let seconds = start.elapsed().as_secs_f64();
        let step = format!("{step:?}");
        println!(
            "{}",
            serde_json::json!({"step": step, "seconds": seconds, "sum": sum})
        );
    }
    Ok(())
}

fn run(step: Step, folder: &Path, mib: usize) -> Result<Option<f64>> {
    let paths = ["a.b2nd", "b.b2nd"].map(|name| folder.join(name));
    if let Step::Make = step {
        for (seed, path) in (0..).zip(paths) {
            // Like measurements, these have about three good digits, and so they compress.
            let mut config = Config::current();
            (config.seed, config.mantissa_bits) = (Some(seed), Some(10));
            let (shape, storage) = ([mib * 32, COLUMNS], Storage::file(path));
            with_config(config, || {
                Array::normal(shape, DType::F32, 1.0, 0.25, &storage)
            })??;
        }
        return Ok(None);
    }
    let (a, b) = (Array::open(&paths[0])?, Array::open(&paths[1])?);
    let (a, b) = (Expr::source(&a), Expr::source(&b));
    if let Step::Expression = step {
        let storage = Storage::file(folder.join("matchstick.b2nd"));
        Array::evaluate(&((&a - &b) * (&a + 1.5)), &storage)?;
        return Ok(None);
    }
    let options = Config::current().eval_options();
    Ok(Some((a * b).reduce_all(Reduce::Sum, &options)?))
}
