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

/// The share of the images whose highest logit is their label's. It puts the model in evaluation mode.
pub fn accuracy(model: &dyn Layer, set: &ImageSet) -> f64 {
    const BATCH_SIZE: usize = 500;
    model.eval();
    let count = set.labels.size();
    let right_from = |start: usize| {
        let batch = |x: &Tensor| x.slice(0, start, start + BATCH_SIZE, 1);
        let guesses = no_grad(|| model.forward(&batch(&set.images))).argmax(1);
        guesses.eq(batch(&set.labels)).sum_all().item()
    };
    (0..count).step_by(BATCH_SIZE).map(right_from).sum::<f64>() / count as f64
}
