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
#[path = "../common/images.rs"]
mod images;
mod options;
mod pictures;
mod recipe;
mod records;
mod source;
#[path = "../common/training.rs"]
mod training;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use matchstick::models::logits;
use matchstick::prelude::*;

use checkpoint::Checkpoint;
use epochs::train_epochs;
use options::{KEPT, Network, Options};
use source::Source;
use training::loss_curve;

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
    if let Some(path) = &options.write_beton {
        return with_device(host, || records::write(options, path));
    }
    let mut source = with_device(host, || match &options.data {
        Some(path) if records::is_beton(path) => records::open(options, path),
        _ => Source::in_memory(options),
    })?;
    let [count, channels, height, width] = source.shape;
    let (pixels, classes) = (channels * height * width, source.names.len());
    let summary = format!("{count} images of {pixels} pixels, in {classes} classes");
    checkpoint.check_data(&summary, &source.fingerprint)?;
    let (model, mut optimizer) = recipe::build(options, source.shape, classes)?;
    eprintln!("{summary}");

    let fed = feeding::Fed(&*model, options.device);
    let train = |optimizer: &mut dyn Optimizer, epoch| {
        with_device(host, || {
            recipe::train(options, &fed, optimizer, &mut source, epoch)
        })
    };
    let losses = train_epochs(&checkpoint, &*model, &mut *optimizer, options.epochs, train)?;

    let Source { test, names, .. } = &source;
    let logits = logits(&fed, &test.images).to_device(host);
    common.save("images-loss", &loss_curve("Training on images", &losses))?;
    common.save(
        "images-confusion",
        &pictures::confusion(test, &logits, names),
    )?;
    common.save("images-filters", &pictures::filters(&*model, test))?;
    common.save(
        "images-mistakes",
        &pictures::worst_mistakes(test, &logits, names),
    )?;

    let right = logits.argmax(1).eq(&test.labels).sum_all().item();
    let (test_accuracy, loss) = (right / test.labels.size() as f64, losses[losses.len() - 1]);
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!(
        "test_accuracy={test_accuracy:.4} loss={loss:.4} seconds={seconds:.1}"
    ))
}
