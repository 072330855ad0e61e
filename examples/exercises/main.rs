//! Runs the functions of tasks that have no project of their own.

mod autodiff;
mod blocks;
mod chunks;
#[path = "../common/mod.rs"]
mod common;
mod embedding;
#[path = "../gpt/fables.rs"]
mod fables;
mod filters;
mod flash;
mod fusion;
mod gemm;
mod ladder;
mod newton;
mod numerics;
mod optimizers;
mod properties;
mod roofline;
#[path = "../common/text.rs"]
mod text;
mod timing;
mod tokenizer;
mod views;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use common::Common;

/// Puts the functions of one exercise to work
#[derive(Parser)]
#[command(name = "exercises")]
struct Options {
    /// Which exercise to run
    #[arg(value_enum)]
    exercise: Exercise,
    /// For `tokenizer`, a UTF-8 text file, whose last tenth is held out [default: generated fables]
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Exercise {
    /// Search for numbers that break the laws of the operators (task 0.2)
    Properties,
    /// Slice, window and reshape with no copies (task 2.6)
    Views,
    /// Race Newton's method against gradient descent (task 2.7)
    Newton,
    /// Train a network on an autodiff engine of your own design (task 2.8)
    Autodiff,
    /// Run five small GPU kernels in the checker, and draw what their threads touch (task 3.3)
    Ladder,
    /// Time the blocked matrix product against plain loops (task 3.6)
    Gemm,
    /// Measure the speed and the error of exp and of the pairwise sum (task 3.7)
    Numerics,
    /// Compare the cost model with the profiler, and draw this machine's roofline (task 3.8)
    Roofline,
    /// Compile three layers to fused kernels, and count their dispatches and traffic (task 3.9)
    Fusion,
    /// Train one network with four optimisers, at several rates (task 4.6)
    Optimizers,
    /// Learn a place in the plane for each word of a tiny language (task 5.1)
    Embedding,
    /// Reduce arrays far larger than the memory used, chunk by chunk (tasks 6.4 and 6.6)
    Chunks,
    /// Compress numbers with and without shuffling and truncating them (task 6.5)
    Filters,
    /// Count the bytes that block arrays send, under each placement (task 7.3)
    Blocks,
    /// Train tokenizers, and see how many bytes a token holds (task 8.1)
    Tokenizer,
    /// Measure the peak memory of FlashAttention beside that of composed attention (task 8.4)
    Flash,
}

fn main() -> ExitCode {
    common::finish(run(&Options::parse()))
}

fn run(options: &Options) -> Result<String> {
    let (exercise, data, common) = (options.exercise, options.data.as_deref(), &options.common);
    ensure!(
        data.is_none() || matches!(exercise, Exercise::Tokenizer),
        "only the exercise tokenizer takes --data"
    );
    let run_and_draw = match exercise {
        Exercise::Properties => return properties::run(common.seed),
        Exercise::Views => views::run,
        Exercise::Newton => newton::run,
        Exercise::Autodiff => autodiff::run,
        Exercise::Ladder => ladder::run,
        Exercise::Gemm => gemm::run,
        Exercise::Numerics => numerics::run,
        Exercise::Roofline => roofline::run,
        Exercise::Fusion => return fusion::run(common.seed),
        Exercise::Optimizers => optimizers::run,
        Exercise::Embedding => embedding::run,
        Exercise::Chunks => chunks::run,
        Exercise::Filters => filters::run,
        Exercise::Blocks => blocks::run,
        Exercise::Tokenizer => return tokenizer::run(common, data),
        Exercise::Flash => flash::run,
    };
    common.prepare()?;
    run_and_draw(common)
}
