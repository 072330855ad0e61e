//! Losses: each turns predictions and targets into one number, their mean error.

use crate::profile;
use crate::tensor::{Tensor, fuse};
use crate::tensor_ops::{DType, Formula, Fusion, IGNORED_LABEL};

/// The mean squared difference between two tensors of one shape.
#[track_caller]
pub fn mse_loss(predictions: &Tensor, targets: &Tensor) -> Tensor {
    let _name = profile::operation("mse_loss");
    check_same_shape("mean squared error", predictions, targets);
    mean_of(Formula::SquaredError, [predictions, targets], |error| {
        &error * &error
    })
}

/// The mean absolute difference between two tensors of one shape.
#[track_caller]
pub fn l1_loss(predictions: &Tensor, targets: &Tensor) -> Tensor {
    let _name = profile::operation("l1_loss");
    check_same_shape("mean absolute error", predictions, targets);
    (predictions - targets).abs().mean_all()
}

/// The mean Huber loss: half an error's square up to a size of `delta`, and a straight line beyond.
#[track_caller]
pub fn huber_loss(predictions: &Tensor, targets: &Tensor, delta: f64) -> Tensor {
    let _name = profile::operation("huber_loss");
    check_same_shape("Huber loss", predictions, targets);
    assert!(
        delta > 0.0,
        "cannot take a Huber loss with a delta of {delta}: it must be above 0"
    );
    mean_of(
        Formula::Huber(delta),
        [predictions, targets],
        move |error| {
            let slope = error.clamp(-delta, delta);
            &slope * (error - &slope * 0.5)
        },
    )
}

/// The mean of `formula`, which is `cost` of each prediction less its target.
#[track_caller]
fn mean_of(
    formula: Formula,
    inputs: [&Tensor; 2],
    cost: impl Fn(Tensor) -> Tensor + Copy + Send + Sync + 'static,
) -> Tensor {
    // The kernel finds no gradient for the targets.
    let composed = move |x: &[Tensor]| cost(&x[0] - &x[1]);
    if !inputs[1].is_tracked()
        && let Some(costs) = fuse(Fusion::Elementwise(formula), &inputs, composed)
    {
        return costs.mean_all();
    }
    cost(inputs[0] - inputs[1]).mean_all()
}

/// The mean binary cross-entropy.
///
/// Each logit's sigmoid is the predicted probability of class 1. `targets` has the same shape, and
/// holds the true probabilities, usually 0 or 1.
#[track_caller]
pub fn bce_with_logits(logits: &Tensor, targets: &Tensor) -> Tensor {
    let _name = profile::operation("bce_with_logits");
    check_same_shape("binary cross-entropy", logits, targets);
    ((logits.ones_like() - targets) * logits - logits.logsigmoid()).mean_all()
}

/// The mean cross-entropy: the negative log-likelihood of `targets` under a softmax of `logits`.
///
/// `logits` is `[classes]`, `[batch, classes]` or `[batch, classes, more..]`. `targets` holds either
/// i64 labels, in that shape without the class axis, or each class's true probability, in that very shape.
/// An example labelled -100 is left out. [`CrossEntropyLoss`](super::CrossEntropyLoss) has options.
///
/// ```
/// # use matchstick::prelude::*;
/// let loss = cross_entropy(&Tensor::zeros([3, 2]), &Tensor::from_vec(vec![0_i64, 1, 1], [3]));
/// assert!((loss.item() - 2_f64.ln()).abs() < 1e-6);
/// ```
#[track_caller]
pub fn cross_entropy(logits: &Tensor, targets: &Tensor) -> Tensor {
    let _name = profile::operation("cross_entropy");
    let (shape, axis) = (logits.shape(), class_axis(logits, targets));
    if targets.dtype().is_float() {
        return -(logits.log_softmax(axis) * targets).mean_all() * shape[axis];
    }
    if shape.len() != 2 {
        let class_last: Vec<usize> = (0..shape.len())
            .filter(|&a| a != axis)
            .chain([axis])
            .collect();
        let rows = logits
            .permute(class_last)
            .reshape([targets.size(), shape[axis]]);
        return cross_entropy(&rows, &targets.reshape(-1));
    }
    match fuse(Fusion::CrossEntropy, &[logits, targets], |inputs| {
        mean_loss(&inputs[0], &inputs[1])
    }) {
        Some(loss) => loss,
        None => mean_loss(logits, targets),
    }
}

/// The axis of `logits` that counts the classes, once it is known that `targets` fit.
#[track_caller]
pub(super) fn class_axis(logits: &Tensor, targets: &Tensor) -> usize {
    let (shape, given, dtype) = (logits.shape(), targets.shape(), targets.dtype());
    assert!(
        !shape.is_empty(),
        "cannot take the cross-entropy of []: it needs a class axis"
    );
    let axis = usize::from(shape.len() > 1);
    let wanted = || shape[..axis].iter().chain(&shape[axis + 1..]);
    assert!(
        dtype.is_float() && given == shape || dtype == DType::I64 && given.iter().eq(wanted()),
        "cannot take the cross-entropy of {shape:?} against {dtype} {given:?}: \
         with the classes on axis {axis}, it needs i64 labels of {:?}, or float probabilities of {shape:?}",
        wanted().collect::<Vec<_>>()
    );
    axis
}

/// The mean of the [`example_losses`] that are not left out.
#[track_caller]
fn mean_loss(logits: &Tensor, labels: &Tensor) -> Tensor {
    let ignored = labels.eq(IGNORED_LABEL as f64);
    let labels = labels.masked_fill(&ignored, 0.0);
    // Tried here, a label that is no class is blamed on the caller's line.
    (logits.detach()).pick("find each label's class in", 1, &labels.unsqueeze(1));
    let losses = example_losses(logits, &labels).masked_fill(&ignored, 0.0);
    losses.sum_all() / ignored.eq(0.0).sum_all()
}

/// Each example's negative log-likelihood: minus the logarithm of the probability that a softmax of
/// its logits gives its label.
///
/// `logits` is `[examples, classes]`, `labels` is `[examples]` of i64, and the result is
/// `[examples]`. It is right even where that probability rounds to 0, and where another class has a
/// logit of −∞. There may be tens of thousands of examples or of classes, so it makes no tensor
/// that is much larger than `logits`.
///
/// It is made by tensor operations, so its gradients need no rule.
fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    -logits
        .log_softmax(1)
        .gather(1, &labels.unsqueeze(1))
        .squeeze(1)
}

/// Broadcasting `[n, 1]` against `[n]` would give a wrong loss in silence, so losses refuse to.
#[track_caller]
fn check_same_shape(loss: &str, predictions: &Tensor, targets: &Tensor) {
    let (a, b) = (predictions.shape(), targets.shape());
    assert!(
        a == b,
        "cannot take the {loss} of {a:?} against {b:?}: the shapes must be equal"
    );
}
