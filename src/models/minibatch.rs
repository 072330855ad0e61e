//! Training and testing a classifier of images, a batch at a time.

use crate::data::ImageSet;
use crate::nn::{Flatten, Layer, Linear, Relu, Sequential, cross_entropy};
use crate::optim::Optimizer;
use crate::random::permutation;
use crate::tensor::{Tensor, no_grad};

/// A network with one hidden layer, from images of `pixels` pixels to a logit for each class.
pub fn mlp(pixels: usize, hidden: usize, classes: usize) -> Sequential {
    let features = Sequential::new()
        .then(Flatten)
        .then(Linear::new(pixels, hidden))
        .then(Relu);
    features.then(Linear::new(hidden, classes))
}

/// Trains on each image once, in shuffled batches of which the last may be short, and returns the
/// mean cross-entropy. It puts the model in training mode.
///
/// # Panics
///
/// If `batch_size` is 0.
pub fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
) -> f64 {
    model.train();
    let mut total = 0.0;
    for batch in permutation(set.labels.size()).chunks(batch_size) {
        let chosen = Tensor::from_vec(batch.iter().map(|&i| i as i64).collect(), batch.len());
        let chosen = chosen.to_device(set.images.device());
        let logits = model.forward(&set.images.index_select(0, &chosen));
        let loss = cross_entropy(&logits, &set.labels.index_select(0, &chosen));
        optimizer.step(&loss.backward());
        total += loss.item() * batch.len() as f64;
    }
    total / set.labels.size() as f64
}

/// The model's `[count, classes]` logits for any number of images, with no graph. It puts the model
/// in evaluation mode.
///
/// # Panics
///
/// If there are no images.
pub fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    const BATCH_SIZE: usize = 250;
    model.eval();
    let batch = |start| no_grad(|| model.forward(&images.slice(0, start, start + BATCH_SIZE, 1)));
    let starts = (0..images.shape()[0]).step_by(BATCH_SIZE);
    Tensor::cat(&starts.map(batch).collect::<Vec<_>>(), 0)
}

/// The share of the images whose highest logit is their label's. It puts the model in evaluation mode.
///
/// # Panics
///
/// If there are no images.
pub fn accuracy(model: &dyn Layer, set: &ImageSet) -> f64 {
    let guesses = logits(model, &set.images).argmax(1);
    guesses.eq(&set.labels).sum_all().item() / set.labels.size() as f64
}
