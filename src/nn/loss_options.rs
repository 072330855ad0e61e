//! The cross-entropy with label smoothing, class weights and a choice of reduction.

use super::loss::class_axis;
use crate::profile;
use crate::tensor::Tensor;
use crate::tensor_ops::IGNORED_LABEL;

/// What becomes of the examples' losses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// Their mean. With labels, each example counts as much as its label's class weight.
    #[default]
    Mean,
    /// Their sum.
    Sum,
    /// Nothing: the result has a loss for each, which is 0 for one that is left out.
    None,
}

/// [`cross_entropy`](super::cross_entropy), with the options of PyTorch's loss of this name.
///
/// ```
/// # use matchstick::prelude::*;
/// let loss = CrossEntropyLoss::new().label_smoothing(0.1).reduction(Reduction::None);
/// let labels = Tensor::from_vec(vec![0, 1, 1], [3]);
/// assert_eq!(loss.forward(&Tensor::randn([3, 2]), &labels).shape(), [3]);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CrossEntropyLoss {
    smoothing: f64,
    weights: Option<Tensor>,
    reduction: Reduction,
}

impl CrossEntropyLoss {
    /// The plain mean cross-entropy.
    pub fn new() -> Self {
        Self::default()
    }

    /// Spreads this fraction of each target, from 0 to 1, evenly over all the classes.
    #[track_caller]
    pub fn label_smoothing(mut self, fraction: f64) -> Self {
        assert!(
            (0.0..=1.0).contains(&fraction),
            "cannot smooth labels by {fraction}: it must be from 0 to 1"
        );
        self.smoothing = fraction;
        self
    }

    /// Multiplies each class's term by its own number in `weights`, which is `[classes]`.
    pub fn weight(mut self, weights: &Tensor) -> Self {
        self.weights = Some(weights.clone());
        self
    }

    /// Sets what becomes of the examples' losses.
    pub fn reduction(mut self, reduction: Reduction) -> Self {
        self.reduction = reduction;
        self
    }

    /// The loss of `logits` against `targets`, which are labels or probabilities.
    #[track_caller]
    pub fn forward(&self, logits: &Tensor, targets: &Tensor) -> Tensor {
        let _name = profile::operation("cross_entropy");
        let axis = class_axis(logits, targets);
        let (mut costs, classes) = (-logits.log_softmax(axis), logits.shape()[axis]);
        let mut weights = costs.ones_like();
        if let Some(given) = &self.weights {
            assert!(
                given.shape() == [classes],
                "cannot weight {classes} classes by {:?}: each needs one number",
                given.shape()
            );
            let along = [&[classes][..], &vec![1; logits.dims() - 1 - axis]].concat();
            let given = given.to_dtype(costs.dtype()).to_device(costs.device());
            weights = given.reshape(along).expand(logits.shape());
            costs *= &weights;
        }
        // A term with no part in the loss is left out, since a logit of −∞ would make NaN of it.
        let smoothed = |exact: Tensor| match self.smoothing {
            0.0 => exact,
            smoothing => exact * (1.0 - smoothing) + costs.mean(axis) * smoothing,
        };
        let (losses, counts) = if targets.dtype().is_float() {
            // Each example counts once, or as NaN if there are no classes.
            let losses = smoothed((&costs * targets).sum(axis));
            (losses, costs.ones_like().mean(axis))
        } else {
            let is_left_out = targets.eq(IGNORED_LABEL);
            let labels = targets.masked_fill(&is_left_out, 0).unsqueeze(axis);
            let own_cost = costs.pick("find each label's class in", axis, &labels);
            let own_weight = weights.gather(axis, &labels).squeeze(axis);
            let both = [smoothed(own_cost.squeeze(axis)), own_weight];
            both.map(|x| x.masked_fill(&is_left_out, 0)).into()
        };
        match self.reduction {
            Reduction::Mean => losses.sum_all() / counts.sum_all(),
            Reduction::Sum => losses.sum_all(),
            Reduction::None => losses,
        }
    }
}
