//! Ranks the lines of a file by how near their embeddings are to that of a query.

mod bert;
#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this project draws nothing")]
mod common;
#[path = "../common/device.rs"]
mod device;
#[path = "../common/hub.rs"]
mod hub;
#[path = "../common/text.rs"]
mod text;
mod tokens;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use matchstick::prelude::*;
use matchstick::store::save_npy;
use tokenizers::{PaddingParams, TruncationParams};

use bert::{Bert, Config};
use hub::{Source, read_json};
use tokens::{plain, read_tokenizer};

const BATCH: usize = 32;
/// Where sentence-transformers cuts a text for the default model.
const MOST_TOKENS: usize = 256;
const MOST_BYTES: u64 = 1 << 24;
const SAMPLE: &str = "The bread needs ten more minutes in the oven.
A gradient points the way in which a function rises fastest.
Our train was an hour late.
Backpropagation applies the chain rule from the loss back to the weights.
It rained all weekend.";

/// Ranks the lines of a file by their likeness to a query, with a pretrained BERT
#[derive(Parser)]
#[command(name = "embed")]
struct Options {
    /// A model's name on the Hugging Face hub, or a folder that holds its config.json,
    /// tokenizer.json and model.safetensors
    #[arg(long, value_name = "NAME|DIR")]
    #[arg(default_value = "sentence-transformers/all-MiniLM-L6-v2")]
    model: String,
    /// A text file in UTF-8. Without one, a few built-in lines are ranked
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// What to look for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(default_value = "How does a neural network learn?")]
    query: String,
    /// How many lines to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// naive, cpu or gpu
    #[arg(long, default_value_t = Device::Cpu)]
    device: Device,
    #[command(flatten)]
    common: common::Common,
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::finish(device::on_device(options.device, || {
        no_grad(|| run(&options))
    }))
}

fn run(options: &Options) -> Result<String> {
    options.common.prepare()?;
    let start = Instant::now();
    let lines = match &options.data {
        Some(path) => read_lines(path).with_context(|| format!("cannot use {}", path.display()))?,
        None => SAMPLE.lines().map(String::from).collect(),
    };
    let source = Source::new(&options.model)?;
    let config: Config = source.read("config.json", |it| {
        Ok(serde_json::from_value(read_json(it)?)?)
    })?;
    let mut tokenizer = source.read("tokenizer.json", read_tokenizer)?;
    let model = Bert::load(&config, &source.weights()?)?;
    ensure!(
        tokenizer.get_vocab_size(true) <= config.vocab_size,
        "tokenizer.json has more tokens than the model"
    );
    let truncation = TruncationParams {
        max_length: MOST_TOKENS.min(config.max_position_embeddings),
        ..Default::default()
    };
    plain(tokenizer.with_truncation(Some(truncation)))?
        .with_padding(Some(PaddingParams::default()));

    let texts = Vec::from_iter(
        [&options.query]
            .into_iter()
            .chain(&lines)
            .map(String::as_str),
    );
    let mut vectors = Vec::new();
    for batch in texts.chunks(BATCH) {
        let encodings = plain(tokenizer.encode_batch(batch.to_vec(), true))?;
        let ids = encodings.iter().flat_map(|it| it.get_ids()).copied();
        let ids = Tensor::from_vec(ids.collect(), [batch.len(), encodings[0].len()]);
        let mask = encodings.iter().flat_map(|it| it.get_attention_mask());
        let mask = Tensor::from_vec(mask.copied().collect(), ids.shape());
        vectors.push(model.embed(&ids, &mask.ne(0)));
        if vectors.len() % 10 == 0 {
            eprintln!(
                "{} of {} lines",
                (vectors.len() * BATCH).min(lines.len()),
                lines.len()
            );
        }
    }
    let vectors = Tensor::cat(&vectors, 0);
    let path = options.common.out.join("embed-vectors.npy");
    save_npy(&path, &vectors)?;
    eprintln!("wrote {}", path.display());

    let (likeness, order) = vectors.i(1..).matmul(&vectors.i(0)).sort(0, true);
    let ranked = likeness
        .to_vec::<f64>()
        .into_iter()
        .zip(order.to_vec::<i64>());
    for (likeness, line) in ranked.take(options.top) {
        println!("{likeness:7.4}  {}", lines[line as usize]);
    }
    let (best, seconds) = (likeness.i(0).item(), start.elapsed().as_secs_f64());
    Ok(format!(
        "lines={} best={best:.4} seconds={seconds:.1}",
        lines.len()
    ))
}

/// The lines that are not blank, however they end.
fn read_lines(path: &Path) -> Result<Vec<String>> {
    ensure!(fs::metadata(path)?.len() <= MOST_BYTES, "it is over 16 MiB");
    let text = text::from_file(&fs::read(path)?)?;
    ensure!(!text.contains('\0'), "it is not text in UTF-8");
    let lines = text.lines().map(str::trim);
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()).map(String::from));
    ensure!(!lines.is_empty(), "it has no lines to rank");
    Ok(lines)
}
