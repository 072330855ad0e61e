//! What the projects that learn from images share: reading them, and telling one set from another.

use std::path::Path;

use anyhow::Result;
use matchstick::data::{ImageData, ImageSet};
use matchstick::prelude::*;

pub const WHERE_TO_GET_DATA: &str = "\
There is no --data, so this uses generated digits. To get Fashion-MNIST:
  on Debian or Ubuntu, install the package dataset-fashion-mnist,
    and pass --data /usr/share/datasets/fashion-mnist
  elsewhere, download the four .gz files in the folder data/fashion of
    https://github.com/zalandoresearch/fashion-mnist, and pass the folder that holds them";

/// A checkpoint knows its data by every label, and by one image in this many.
pub const SAMPLE_EVERY: usize = 100;

/// The images of the IDX files in `folder`, or else generated ones.
pub fn read(folder: Option<&Path>) -> Result<ImageData> {
    Ok(match folder {
        Some(folder) => ImageData::from_mnist_folder(folder)?,
        None => ImageData::generated(30_000, 2_000),
    })
}

/// Keeps only the first `limit` images of each set, if there is a limit.
pub fn truncate(data: &mut ImageData, limit: Option<usize>) {
    if let Some(limit) = limit {
        for set in [&mut data.train, &mut data.test] {
            set.images = set.images.slice(0, 0, limit, 1);
            set.labels = set.labels.slice(0, 0, limit, 1);
        }
    }
}

/// Enough of `set` to tell it from another.
pub fn fingerprint(set: &ImageSet) -> Vec<u8> {
    let sample = set.images.slice(0, 0, set.labels.size(), SAMPLE_EVERY);
    bytes_of(&sample, &set.labels.to_vec())
}

pub fn bytes_of(images: &Tensor, labels: &[i64]) -> Vec<u8> {
    let pixels = images.to_vec().into_iter().flat_map(f32::to_le_bytes);
    let labels = labels.iter().copied().flat_map(i64::to_le_bytes);
    pixels.chain(labels).collect()
}
