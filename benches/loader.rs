//! How many images a second the loader serves from a `.beton` file: shuffled, in batches of 128, as
//! normalised f32 with their labels. `loader.py` sets this beside PyTorch's `DataLoader`.
//!
//! `cargo bench --bench loader -- --data DIR` prints one line of JSON.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use matchstick::data::ImageData;
use matchstick::data::loader::{Loader, LoaderOptions, Normalize, Pipeline};
use matchstick::nn::StateDict;
use matchstick::prelude::*;
use matchstick::store::records::Records;
use matchstick::store::save_beton;

const BATCH_SIZE: usize = 128;
/// Those of Fashion-MNIST's training pixels, as bytes.
const MEAN: f64 = 72.9;
const DEVIATION: f64 = 90.0;

#[derive(Parser)]
struct Options {
    /// A folder with the IDX files of Fashion-MNIST [default: generated digits]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// How many threads make batches
    #[arg(long, default_value_t = 2)]
    workers: usize,
    /// How many epochs are timed, after one that is not
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    epochs: u16,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let set = match &options.data {
        Some(folder) => ImageData::from_mnist_folder(folder)?.train,
        None => ImageData::generated(10_000, 1).train,
    };
    let bytes = (&set.images * 255.0 + 0.5).to_dtype(DType::U8);
    let fields = StateDict::from([("image".into(), bytes), ("label".into(), set.labels)]);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("images.beton");
    save_beton(&path, &fields)?;

    let records = Records::open(&path)?;
    let pipelines = [
        Pipeline::decode(&records, "image")?.then(Normalize::new(MEAN, DEVIATION)),
        Pipeline::decode(&records, "label")?,
    ];
    let shuffled = LoaderOptions::new(BATCH_SIZE).shuffled();
    let mut loader = Loader::new(pipelines, shuffled.workers(options.workers))?;

    // The untimed epoch's totals let the script check that both sides serve the same numbers.
    let (mut squares, mut labels) = (0.0, 0.0);
    for batch in loader.epoch(0) {
        let [x, y] = batch?;
        squares += (&x * &x).sum_all().item();
        labels += y.sum_all().item();
    }
    let (start, mut served) = (Instant::now(), 0);
    for epoch in 1..=options.epochs {
        for batch in loader.epoch(epoch.into()) {
            served += black_box(batch?)[1].size();
        }
    }
    let rate = served as f64 / start.elapsed().as_secs_f64();
    println!(
        "{}",
        serde_json::json!({ "rate": rate, "squares": squares, "labels": labels })
    );
    Ok(())
}
