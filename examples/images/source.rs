//! The images, wherever they come from, and one pass of training over them.

use anyhow::{Result, ensure};
use matchstick::data::loader::Loader;
use matchstick::data::{ImageData, ImageSet};
use matchstick::models::train_epoch;
use matchstick::prelude::*;

use crate::feeding::loss;
use crate::images::{self, WHERE_TO_GET_DATA, fingerprint};
use crate::options::Options;
use crate::pictures::class_names;

pub struct Source {
    pub train: Training,
    /// The training images' `[count, channels, height, width]`.
    pub shape: [usize; 4],
    pub test: ImageSet,
    /// The name of each class.
    pub names: Vec<String>,
    /// Enough of the training set to tell it from another.
    pub fingerprint: Vec<u8>,
}

pub enum Training {
    InMemory(ImageSet),
    /// Images and labels from a file of records.
    Loaded(Loader<2>),
}

impl Source {
    /// Reads IDX files, or generates digits.
    pub fn in_memory(options: &Options) -> Result<Self> {
        ensure!(
            options.shift.is_none(),
            "--shift is only for --data FILE.beton"
        );
        let (data, names) = read_whole(options)?;
        Ok(Self {
            shape: data.train.images.shape().try_into()?,
            fingerprint: fingerprint(&data.train),
            train: Training::InMemory(data.train),
            test: data.test,
            names,
        })
    }

    /// Trains on each image once, and returns the mean loss of an image.
    pub fn train_epoch(
        &mut self,
        model: &dyn Layer,
        optimizer: &mut dyn Optimizer,
        batch_size: usize,
        epoch: usize,
    ) -> Result<f64> {
        let loader = match &mut self.train {
            Training::InMemory(set) => {
                return Ok(train_epoch(model, optimizer, set, batch_size, loss));
            }
            Training::Loaded(loader) => loader,
        };
        model.train();
        let ([count, channels, height, width], mut total) = (self.shape, 0.0);
        for batch in loader.epoch(epoch) {
            let [images, labels] = batch?;
            let images = images.reshape([labels.size(), channels, height, width]);
            let mean = loss(&model.forward(&images), &labels.reshape(labels.size()));
            optimizer.step(&mean.backward());
            total += mean.item() * labels.size() as f64;
        }
        Ok(total / count as f64)
    }
}

/// The IDX files' images or generated ones, up to `--limit`, and the name of each class.
pub fn read_whole(options: &Options) -> Result<(ImageData, Vec<String>)> {
    if options.data.is_none() {
        eprintln!("{WHERE_TO_GET_DATA}");
    }
    let mut data = images::read(options.data.as_deref())?;
    let names = class_names(&data.train.labels.to_vec(), data.classes);
    images::truncate(&mut data, options.limit);
    Ok((data, names))
}
