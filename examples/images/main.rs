//! Trains a classifier of images, on Fashion-MNIST or on generated digits.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/training.rs"]
mod training;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use matchstick::data::ImageData;
use matchstick::models::{accuracy, mlp, train_epoch};
use matchstick::prelude::*;

use common::Common;
use training::{check_loss, count, loss_curve, rate};

/// The most numbers in a layer's weights, or in its output for a batch: 512 MiB of f32.
const MAX_NUMBERS: usize = 1 << 27;

const WHERE_TO_GET_DATA: &str = "\
There is no --data, so this trains on generated digits. To get Fashion-MNIST:
  on Debian or Ubuntu, install the package dataset-fashion-mnist,
    and pass --data /usr/share/datasets/fashion-mnist
  elsewhere, download the four .gz files in the folder data/fashion of
    https://github.com/zalandoresearch/fashion-mnist, and pass the folder that holds them";

/// Trains a classifier of images, and draws its loss
#[derive(Parser)]
#[command(name = "images", allow_negative_numbers = true)]
struct Options {
    /// The network
    #[arg(long, value_enum, default_value_t = Model::Mlp)]
    model: Model,
    /// A folder with the four IDX files of Fashion-MNIST or MNIST [default: generated digits]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// How many times to go through the images
    #[arg(long, default_value_t = 6, value_parser = count(10_000))]
    epochs: usize,
    /// How many images each step learns from
    #[arg(long, default_value_t = 128, value_parser = count(100_000))]
    batch_size: usize,
    /// The rate of the first epoch, which then falls toward 0
    #[arg(long, value_name = "RATE", default_value_t = 0.25, value_parser = rate)]
    learning_rate: f64,
    /// The width of the hidden layer
    #[arg(long, default_value_t = 256, value_parser = count(16_384))]
    hidden: usize,
    /// Use only the first N training images and the first N test images, as suits --device naive
    #[arg(long, value_name = "N", value_parser = count(1 << 30))]
    limit: Option<usize>,
    /// naive or cpu
    #[arg(long, default_value_t = Device::Cpu)]
    device: Device,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    /// One hidden layer
    Mlp,
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::finish(with_device(options.device, || run(&options)))
}

fn run(options: &Options) -> Result<String> {
    options.common.prepare()?;
    let start = Instant::now();
    let data = load(options)?;
    let (images, pixels) = (
        data.train.labels.size(),
        data.train.images.shape()[1..].iter().product(),
    );
    let (hidden, batch_size) = (options.hidden, options.batch_size.min(images));
    ensure!(
        hidden.saturating_mul(batch_size.max(pixels)) <= MAX_NUMBERS,
        "--hidden {hidden} is too wide for batches of {batch_size} images of {pixels} pixels"
    );
    eprintln!(
        "{images} images of {pixels} pixels, in {} classes",
        data.classes
    );
    let model = match options.model {
        Model::Mlp => mlp(pixels, hidden, data.classes),
    };

    let mut losses = Vec::new();
    for epoch in 1..=options.epochs {
        let share_left = 1.0 - (epoch - 1) as f64 / options.epochs as f64;
        let mut optimizer = Sgd::new(model.parameters(), options.learning_rate * share_left);
        let loss = train_epoch(&model, &mut optimizer, &data.train, batch_size);
        check_loss(loss, epoch, options.learning_rate)?;
        eprintln!("epoch {epoch}/{}, loss {loss:.4}", options.epochs);
        losses.push(loss);
    }
    options
        .common
        .save("images-loss", &loss_curve("Training on images", &losses))?;

    let (test_accuracy, loss) = (accuracy(&model, &data.test), losses[losses.len() - 1]);
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!(
        "test_accuracy={test_accuracy:.4} loss={loss:.4} seconds={seconds:.1}"
    ))
}

fn load(options: &Options) -> Result<ImageData> {
    let mut data = match &options.data {
        Some(folder) => ImageData::from_mnist_folder(folder)?,
        None => {
            eprintln!("{WHERE_TO_GET_DATA}");
            ImageData::generated(30_000, 2_000)
        }
    };
    if let Some(limit) = options.limit {
        for set in [&mut data.train, &mut data.test] {
            set.images = set.images.slice(0, 0, limit, 1);
            set.labels = set.labels.slice(0, 0, limit, 1);
        }
    }
    Ok(data)
}
