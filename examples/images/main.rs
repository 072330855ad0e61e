//! Trains a classifier of images, on Fashion-MNIST or on generated digits.

#[path = "../common/checkpoint.rs"]
mod checkpoint;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/device.rs"]
mod device;
#[path = "../common/epochs.rs"]
mod epochs;
mod feeding;
mod options;
mod pictures;
mod recipe;
#[path = "../common/training.rs"]
mod training;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use matchstick::data::{ImageData, ImageSet};
use matchstick::models::logits;
use matchstick::prelude::*;

use checkpoint::Checkpoint;
use epochs::train_epochs;
use options::{KEPT, Network, Options};
use training::loss_curve;

const WHERE_TO_GET_DATA: &str = "\
There is no --data, so this trains on generated digits. To get Fashion-MNIST:
  on Debian or Ubuntu, install the package dataset-fashion-mnist,
    and pass --data /usr/share/datasets/fashion-mnist
  elsewhere, download the four .gz files in the folder data/fashion of
    https://github.com/zalandoresearch/fashion-mnist, and pass the folder that holds them";

fn main() -> ExitCode {
    common::finish(
        Checkpoint::parse::<Options>(KEPT).and_then(|(options, checkpoint)| {
            device::on_device(options.device, || run(&options, checkpoint))
        }),
    )
}

fn run(options: &Options, mut checkpoint: Checkpoint) -> Result<String> {
    ensure!(
        options.hidden.is_none() || options.model == Network::Mlp,
        "--hidden is only for --model mlp"
    );
    let common = &options.common;
    common.prepare()?;
    let start = Instant::now();
    let host = options.device.host();
    let (data, names) = with_device(host, || load(options))?;
    let summary = format!(
        "{} images of {} pixels, in {} classes",
        data.train.labels.size(),
        data.train.images.shape()[1..].iter().product::<usize>(),
        data.classes
    );
    checkpoint.check_data(&summary, &sample(&data.train))?;
    let (model, mut optimizer) = recipe::build(options, &data)?;
    eprintln!("{summary}");

    let fed = feeding::Fed(&*model, options.device);
    let train = |optimizer: &mut dyn Optimizer, epoch| {
        with_device(host, || {
            recipe::train(options, &fed, optimizer, &data.train, epoch)
        })
    };
    let losses = train_epochs(&checkpoint, &*model, &mut *optimizer, options.epochs, train)?;

    let (test, logits) = (&data.test, logits(&fed, &data.test.images).to_device(host));
    common.save("images-loss", &loss_curve("Training on images", &losses))?;
    common.save(
        "images-confusion",
        &pictures::confusion(test, &logits, &names),
    )?;
    common.save("images-filters", &pictures::filters(&*model, test))?;
    common.save(
        "images-mistakes",
        &pictures::worst_mistakes(test, &logits, &names),
    )?;

    let right = logits.argmax(1).eq(&test.labels).sum_all().item();
    let (test_accuracy, loss) = (right / test.labels.size() as f64, losses[losses.len() - 1]);
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!(
        "test_accuracy={test_accuracy:.4} loss={loss:.4} seconds={seconds:.1}"
    ))
}

/// The images, and the name of each class.
fn load(options: &Options) -> Result<(ImageData, Vec<String>)> {
    let mut data = match &options.data {
        Some(folder) => ImageData::from_mnist_folder(folder)?,
        None => {
            eprintln!("{WHERE_TO_GET_DATA}");
            ImageData::generated(30_000, 2_000)
        }
    };
    let names = pictures::class_names(&data);
    if let Some(limit) = options.limit {
        for set in [&mut data.train, &mut data.test] {
            set.images = set.images.slice(0, 0, limit, 1);
            set.labels = set.labels.slice(0, 0, limit, 1);
        }
    }
    Ok((data, names))
}

/// Enough of a data set to tell it from another: every label, and every hundredth image.
fn sample(set: &ImageSet) -> Vec<u8> {
    let images = set.images.slice(0, 0, set.labels.size(), 100);
    let pixels = images
        .to_vec::<f32>()
        .into_iter()
        .flat_map(f32::to_le_bytes);
    let labels = set
        .labels
        .to_vec::<i64>()
        .into_iter()
        .flat_map(i64::to_le_bytes);
    pixels.chain(labels).collect()
}
