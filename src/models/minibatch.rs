//! Training and testing a classifier of images, a batch at a time.

use crate::data::ImageSet;
use crate::nn::{Flatten, Layer, Linear, Relu, Sequential};
use crate::optim::Optimizer;
use crate::random::permutation;
use crate::tensor::{Tensor, no_grad};

/// The most images that [`logits`] gives a model at once.
const MOST_AT_ONCE: usize = 250;

/// A network with one hidden layer, from images of `pixels` pixels to a logit for each class.
pub fn mlp(pixels: usize, hidden: usize, classes: usize) -> Sequential {
    let features = Sequential::new()
        .then(Flatten)
        .then(Linear::new(pixels, hidden))
        .then(Relu);
    features.then(Linear::new(hidden, classes))
}

/// The images at the positions `chosen` in `set`, and their labels, both in the order of `chosen`.
///
/// They are on the set's device, which need not be the default one. A position may be repeated.
pub fn take_batch(set: &ImageSet, chosen: &[usize]) -> (Tensor, Tensor) {
    let positions = chosen.iter().map(|&position| position as i64).collect();
    let index = Tensor::from_vec(positions, chosen.len()).to_device(set.images.device());
    (
        set.images.index_select(0, &index),
        set.labels.index_select(0, &index),
    )
}

/// Trains on each image of `set` once, and returns the mean loss of an image.
///
/// It puts the model in training mode, draws a new order for the images from the library's
/// generator, and cuts that into batches of `batch_size`, of which the last may be short. For each
/// batch it runs the model once, calls `loss` with the logits and the labels, and steps the
/// optimiser once on the gradients of that. It keeps no graph from the batches that are done.
///
/// `loss` gives the mean over a batch, as [`cross_entropy`](crate::nn::cross_entropy) does. In the
/// result every image counts equally, with the loss that it had before its batch's step. The set
/// must have an image, and `batch_size` must be at least 1.
pub fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let (count, mut total) = (set.labels.size(), 0.0);
    for chosen in permutation(count).chunks(batch_size) {
        let (images, labels) = take_batch(set, chosen);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        total += mean.item() * chosen.len() as f64;
    }
    total / count as f64
}

/// The model's `[count, classes]` logits for one image or more, in their order.
///
/// It puts the model in evaluation mode, and leaves it so. To save memory, it runs the model on
/// batches of 250 images, of which the last may be short, and records no graph while it does.
pub fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    model.eval();
    let batch = |start| no_grad(|| model.forward(&images.slice(0, start, start + MOST_AT_ONCE, 1)));
    let starts = (0..images.shape()[0]).step_by(MOST_AT_ONCE);
    Tensor::cat(&starts.map(batch).collect::<Vec<_>>(), 0)
}

/// The fraction of the images whose highest logit is their label's. It puts the model in evaluation mode.
///
/// # Panics
///
/// If there are no images, or unless each has one row of logits and one label, which is a class.
#[track_caller]
pub fn accuracy(model: &dyn Layer, set: &ImageSet) -> f64 {
    let (images, labels) = (set.images.shape(), set.labels.shape());
    assert!(
        matches!(labels, [count] if *count > 0 && images.first() == Some(count)),
        "cannot take the accuracy on images of {images:?} with labels of {labels:?}: it needs an \
         image or more, and labels of [count], one for each"
    );
    let logits = logits(model, &set.images);
    let shape = logits.shape();
    assert!(
        shape.len() == 2 && shape[0] == labels[0],
        "cannot take the accuracy of logits of {shape:?} against labels of {labels:?}: the model \
         must give [count, classes]"
    );
    let is_class = |label: &f64| label.fract() == 0.0 && (0.0..shape[1] as f64).contains(label);
    if let Some(stray) = set.labels.to_vec().into_iter().find(|it| !is_class(it)) {
        panic!(
            "cannot take the accuracy of logits of {shape:?} against the label {stray}: a label \
             is the position of its class's logit, counted from 0"
        );
    }
    logits.argmax(1).eq(&set.labels).sum_all().item() / labels[0] as f64
}
