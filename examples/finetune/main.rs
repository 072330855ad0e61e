//! Fine-tunes a pretrained Llama on prompts and answers, by training a LoRA.

#[expect(dead_code, reason = "this project does not go on from a reply")]
#[path = "../common/assistant.rs"]
mod assistant;
#[path = "../common/checkpoint.rs"]
mod checkpoint;
#[path = "../common/mod.rs"]
mod common;
mod data;
#[path = "../common/hub.rs"]
mod hub;
mod learning;
mod persona;
#[path = "../common/template.rs"]
mod template;
#[path = "../common/text.rs"]
mod text;
#[expect(dead_code, reason = "this project lists no logits")]
#[path = "../common/tokens.rs"]
mod tokens;
#[expect(dead_code, reason = "this project counts steps, and not epochs")]
#[path = "../common/training.rs"]
mod training;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use matchstick::models::{Llama, Sampler};
use matchstick::viz::Chart;

use assistant::{Assistant, Choice, MOST_RANK, add_adapter, opening};
use checkpoint::Checkpoint;
use common::Common;
use data::Example;
use hub::Source;
use training::{count, rate};

/// The options that a checkpoint keeps.
const KEPT: [&str; 8] = [
    "--model",
    "--weights",
    "--system",
    "--rank",
    "--steps",
    "--batch-size",
    "--learning-rate",
    "--seed",
];

/// Trains a LoRA for a pretrained Llama, and shows an answer before and after
#[derive(Parser)]
#[command(name = "finetune", allow_negative_numbers = true)]
struct Options {
    /// JSON Lines, each as {"prompt": "...", "answer": "..."} [default: a new name and manner]
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// The rank of what is added to each weight matrix
    #[arg(long, default_value_t = 8, value_parser = count(MOST_RANK))]
    rank: usize,
    /// How many batches to learn from [default: one pass over the data, and at least 40]
    #[arg(long, value_parser = count(100_000))]
    steps: Option<usize>,
    /// How many examples each step learns from
    #[arg(long, default_value_t = 4, value_parser = count(256))]
    batch_size: usize,
    /// AdamW's learning rate after the warm-up, which then falls to 0 along a cosine
    #[arg(long, value_name = "RATE", default_value_t = 1e-3, value_parser = rate)]
    learning_rate: f64,
    /// Save memory, by computing each block's activations again in the backward pass
    #[arg(long)]
    checkpoint_activations: bool,
    /// What the model answers, greedily, before and after
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(default_value = persona::UNSEEN)]
    prompt: String,
    /// The most tokens in each of those answers
    #[arg(long, value_name = "N", default_value_t = 50)]
    tokens: usize,
    #[command(flatten)]
    common: Common,
}

fn main() -> ExitCode {
    let parsed = Checkpoint::parse::<Options>(&KEPT);
    common::finish(parsed.and_then(|(options, checkpoint)| run(&options, checkpoint)))
}

fn run(options: &Options, mut checkpoint: Checkpoint) -> Result<String> {
    options.common.prepare()?;
    let start = Instant::now();
    let (source, assistant, examples) = prepare(options)?;
    let longest = examples.iter().map(|example| example.ids.len()).max();
    let summary = format!(
        "{} examples of up to {} tokens",
        examples.len(),
        longest.unwrap_or_default()
    );
    checkpoint.check_data(&summary, &data::fingerprint(&examples))?;
    let prompt = assistant.prompt(&opening(options.choice.system.as_deref(), &options.prompt))?;
    assistant.config.check_prompt(&prompt)?;
    eprintln!("{summary}");

    let mut model = options.choice.load(&source, assistant.config)?;
    let answer = |model: &Llama| {
        let (mut generation, mut shown) =
            (model.generate(&prompt, Sampler::greedy())?, String::new());
        assistant.reply(&mut generation, options.tokens, |text| shown += text)?;
        anyhow::Ok(shown)
    };
    let before = answer(&model)?;
    // Answering draws numbers too, and what is asked must not change what is learnt.
    matchstick::random::manual_seed(options.common.seed);
    add_adapter(&mut model, options.rank);
    model.checkpoint_blocks(options.checkpoint_activations);
    let losses = learning::train(&model, &examples, &checkpoint, options)?;
    let after = answer(&model).context("training diverged. Try a lower --learning-rate")?;

    let folder = options.common.out.join("adapter");
    model.save_lora(&folder)?;
    eprintln!("wrote {}", folder.display());
    let curve = Chart::new("Fine-tuning", "step", "cross-entropy of the answers")
        .line("", (1..).map(f64::from).zip(losses.iter().copied()));
    options.common.save("finetune-loss", &curve.draw())?;
    let prompt = &options.prompt;
    writeln!(
        io::stdout(),
        "--- prompt\n{prompt}\n--- before\n{before}\n--- after\n{after}"
    )
    .context("cannot print the answers")?;

    let (loss, steps) = (learning::recent(&losses), losses.len());
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!("loss={loss:.4} steps={steps} seconds={seconds:.1}"))
}

/// Reads all but the weights. The data comes first, as it needs no download.
fn prepare(options: &Options) -> Result<(Source, Assistant, Vec<Example>)> {
    let name = || match &options.data {
        Some(path) => format!("cannot train on {}", path.display()),
        None => "cannot train on the built-in examples".to_owned(),
    };
    let records = match &options.data {
        Some(path) => data::read(path).with_context(name)?,
        None => {
            eprintln!("There is no --data, so this teaches the assistant a new name and manner.");
            persona::records()
        }
    };
    let source = Source::new(&options.choice.model)?;
    let assistant = Assistant::read(&source)?;
    let examples = data::encode(&records, &assistant, options.choice.system.as_deref());
    Ok((source, assistant, examples.with_context(name)?))
}
