//! Chats with a pretrained Llama.

#[path = "../common/assistant.rs"]
mod assistant;
mod bench;
#[expect(dead_code, reason = "this project draws no pictures")]
#[path = "../common/mod.rs"]
mod common;
mod conversation;
#[path = "../common/device.rs"]
mod device;
#[path = "../common/hub.rs"]
mod hub;
#[path = "../common/template.rs"]
mod template;
#[path = "../common/text.rs"]
mod text;
#[path = "../common/tokens.rs"]
mod tokens;
#[path = "../common/writing.rs"]
mod writing;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use matchstick::models::{Llama, LlamaConfig};
use matchstick::nn::Adapters;
use matchstick::prelude::*;
use matchstick::store;

use assistant::{Assistant, Choice, MOST_RANK, add_adapter, opening, read_config};
use conversation::Conversation;
use hub::Source;
use tokens::read_tokenizer;
use writing::Writing;

/// Chats with a pretrained Llama. Each line that you type is a turn
#[derive(Parser)]
#[command(name = "chat", allow_negative_numbers = true)]
struct Options {
    #[command(flatten)]
    choice: Choice,
    /// A LoRA to apply: PEFT's folder, the safetensors file in it, or a checkpoint of finetune
    #[arg(long, value_name = "FILE")]
    adapter: Option<PathBuf>,
    /// Take this one turn, and list its ids and the likeliest first tokens of the reply
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "job")]
    prompt: Option<String>,
    /// Only print the ids of TEXT, in which special tokens are recognised
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "job")]
    encode: Option<String>,
    /// Only measure prefill and decode, in tokens a second, and the loss on the start of FILE
    #[arg(long, value_name = "FILE", group = "job")]
    bench: Option<PathBuf>,
    /// The most tokens in a reply. It stops sooner if the model ends its turn
    #[arg(long, value_name = "N", default_value_t = 500)]
    tokens: usize,
    #[command(flatten)]
    writing: Writing,
    /// Of what --top-k leaves, draw only from the likeliest tokens whose probabilities add up to P
    #[arg(long, value_name = "P", default_value_t = 0.9, value_parser = top_p)]
    #[arg(conflicts_with = "greedy")]
    top_p: f64,
    /// Decides every random number: the same seed gives the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// naive, cpu or gpu
    #[arg(long, default_value_t = Device::Cpu)]
    device: Device,
}

fn top_p(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(top_p) if top_p > 0.0 && top_p <= 1.0 => Ok(top_p),
        _ => Err("top-p is a number above 0, and at most 1"),
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::finish(device::on_device(options.device, || run(&options)))
}

fn run(options: &Options) -> Result<String> {
    let source = Source::new(&options.choice.model)?;
    if let Some(text) = &options.encode {
        let tokenizer = source.read("tokenizer.json", read_tokenizer)?;
        let ids = tokenizer.encode_with_special(text);
        println!("{ids:?}");
        Ok(format!("tokens={}", ids.len()))
    } else if let Some(path) = &options.bench {
        let config = source.read("config.json", read_config)?;
        let tokenizer = source.read("tokenizer.json", read_tokenizer)?;
        let ids = bench::read_ids(path, &tokenizer, &config)
            .with_context(|| format!("cannot measure on {}", path.display()))?;
        bench::measure(&load(options, &source, config)?, &ids)
    } else {
        chat(options, &source)
    }
}

fn chat(options: &Options, source: &Source) -> Result<String> {
    let start = Instant::now();
    let (assistant, system) = (Assistant::read(source)?, options.choice.system.as_deref());
    // Before the weights. With no prompt yet, this tries the template and the system message.
    let first = opening(system, options.prompt.as_deref().unwrap_or_default());
    assistant.config.check_prompt(&assistant.prompt(&first)?)?;
    let model = load(options, source, assistant.config)?;

    manual_seed(options.seed);
    let sampler = options.writing.sampler().top_p(options.top_p);
    let mut conversation = Conversation::new(&assistant, &model, sampler, options.tokens);
    match options.prompt {
        Some(_) => conversation.answer(&first)?,
        None => conversation.follow_input(system)?,
    }
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!("{} seconds={seconds:.1}", conversation.summary()))
}

fn load(options: &Options, source: &Source, config: LlamaConfig) -> Result<Llama> {
    let Some(path) = &options.adapter else {
        return options.choice.load(source, config);
    };
    ensure!(path.exists(), "there is no adapter {}", path.display());
    let rank = rank_of_checkpoint(path, &options.choice.model)?;
    let mut model = options.choice.load(source, config)?;
    match rank {
        Some(rank) => {
            add_adapter(&mut model, rank);
            store::load_model(path, &Adapters::of(&model))?;
        }
        None => model.load_lora(path)?,
    }
    Ok(model)
}

/// The rank of the adapter at `path`, if that is a checkpoint and not one of PEFT's files.
fn rank_of_checkpoint(path: &Path, model: &str) -> Result<Option<usize>> {
    let notes = match store::read_notes(path) {
        Err(_) if path.is_dir() || path.with_file_name("adapter_config.json").exists() => {
            return Ok(None);
        }
        notes => notes
            .context("the adapter is not a checkpoint, and has no adapter_config.json beside it")?,
    };
    if let Some(base) = notes.get("--model").filter(|base| *base != model) {
        // The same weights may go by two names, such as a folder's and the hub's.
        eprintln!("the adapter was trained on --model {base:?}, and suits only those weights");
    }
    let rank = notes.get("--rank").and_then(|rank| rank.parse().ok());
    let rank = rank.filter(|&rank| (1..=MOST_RANK as usize).contains(&rank));
    let wrong = || format!("{} is a checkpoint, but not of finetune", path.display());
    rank.map(Some).with_context(wrong)
}
