//! The images, wherever they come from, and one pass of training over them.

use anyhow::{Result, ensure};
use matchstick::data::loader::Loader;
use matchstick::data::{ImageData, ImageSet};
use matchstick::models::train_epoch;
use matchstick::prelude::*;

use crate::feeding::loss;
use crate::options::Options;
use crate::pictures::class_names;

const WHERE_TO_GET_DATA: &str = "\
There is no --data, so this uses generated digits. To get Fashion-MNIST:
  on Debian or Ubuntu, install the package dataset-fashion-mnist,
    and pass --data /usr/share/datasets/fashion-mnist
  elsewhere, download the four .gz files in the folder data/fashion of
    https://github.com/zalandoresearch/fashion-mnist, and pass the folder that holds them";

/// A checkpoint knows its data by every label, and by one image in this many.
pub const SAMPLE_EVERY: usize = 100;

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
        let ImageSet { images, labels, .. } = &data.train;
        let some = images.slice(0, 0, labels.size(), SAMPLE_EVERY);
        Ok(Self {
            shape: images.shape().try_into()?,
            fingerprint: fingerprint(&some, &labels.to_vec()),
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
    let mut data = match &options.data {
        Some(folder) => ImageData::from_mnist_folder(folder)?,
        None => {
            eprintln!("{WHERE_TO_GET_DATA}");
            ImageData::generated(30_000, 2_000)
        }
    };
    let names = class_names(&data.train.labels.to_vec(), data.classes);
    if let Some(limit) = options.limit {
        for set in [&mut data.train, &mut data.test] {
            set.images = set.images.slice(0, 0, limit, 1);
            set.labels = set.labels.slice(0, 0, limit, 1);
        }
    }
    Ok((data, names))
}

pub fn fingerprint(images: &Tensor, labels: &[i64]) -> Vec<u8> {
    let pixels = images.to_vec().into_iter().flat_map(f32::to_le_bytes);
    let labels = labels.iter().copied().flat_map(i64::to_le_bytes);
    pixels.chain(labels).collect()
}
