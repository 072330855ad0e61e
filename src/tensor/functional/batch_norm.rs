//! Batch normalisation.
//!
//! An input is `[batch, channels, more..]` of floats, with any number of further axes, or none.

use crate::profile;
use crate::tensor::autograd::fused::fuse_and_keep;
use crate::tensor::operand::promote_all;
use crate::tensor::{Tensor, keepdim};
use crate::tensor_ops::Fusion;

impl Tensor {
    /// Brings each channel of `[batch, channels, more..]` to mean 0 and variance 1, then multiplies
    /// it by its `weight` and adds its `bias`. `epsilon` is added to the variance.
    ///
    /// It uses this batch's own statistics. [`BatchNorm`](crate::nn::BatchNorm) keeps running statistics.
    #[track_caller]
    pub fn batch_norm(&self, weight: &Tensor, bias: &Tensor, epsilon: f64) -> Tensor {
        let _name = profile::operation("batch_norm");
        self.check_channels([weight, bias], true);
        let [x, weight, bias] = promote_all("batch-normalise", [self, weight, bias]);
        let inputs = [x, weight, bias];
        match fused_batch_norm(&inputs.each_ref(), epsilon) {
            Some((output, _)) => output,
            None => compose(&inputs, epsilon),
        }
    }

    /// Panics unless `affine` has a number for each channel, and a variance can be had if `measured`.
    #[track_caller]
    pub(crate) fn check_channels(&self, affine: [&Tensor; 2], measured: bool) {
        let (shape, [weight, bias]) = (self.shape(), affine.map(Tensor::shape));
        assert!(
            shape.get(1..2) == Some(weight) && weight == bias,
            "cannot batch-normalise {shape:?} with a weight of {weight:?} and a bias of {bias:?}: \
             both need one number for each channel, which is axis 1"
        );
        assert!(
            !measured || self.size() == 0 || self.size() > shape[1],
            "cannot batch-normalise {shape:?} in training: each channel needs more than one value"
        );
    }
}

/// A batch norm of `inputs`, as [`compose`] takes them, if one kernel can do it. Any means and
/// variances that it measured come with it.
#[track_caller]
pub(crate) fn fused_batch_norm(inputs: &[&Tensor], epsilon: f64) -> Option<(Tensor, Vec<Tensor>)> {
    let fusion = Fusion::ChannelNorm {
        groups: None,
        epsilon,
    };
    fuse_and_keep(fusion, inputs, move |inputs| compose(inputs, epsilon))
}

/// `inputs` are the input, the weight and the bias, and perhaps the means and variances to use.
fn compose(inputs: &[Tensor], epsilon: f64) -> Tensor {
    let (mean, variance) = match inputs {
        [_, _, _, mean, variance] => (mean.clone(), variance.clone()),
        _ if inputs[0].size() == 0 => (inputs[2].zeros_like(), inputs[2].ones_like()),
        _ => channel_moments(&inputs[0]),
    };
    normalize_channels(
        &inputs[0], &mean, &variance, &inputs[1], &inputs[2], epsilon,
    )
}

/// The mean and the variance of each channel, over all the other axes. Each is `[channels]`.
///
/// The variance is the biased one, the mean squared distance from the mean: it divides by the count
/// of a channel's values, which is at least 2. It is accurate in f32 even when the mean is a thousand
/// times the standard deviation.
///
/// Both are made by tensor operations, so gradients flow through them to `input`.
pub fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let others: Vec<usize> = (0..input.dims()).filter(|&axis| axis != 1).collect();
    let mean = input.mean(keepdim(&others));
    let centred = input - &mean;
    (mean.reshape(-1), (&centred * &centred).mean(&others))
}

/// `(input − mean) / √(variance + epsilon) × weight + bias`, each element with its own channel's
/// numbers. The four are `[channels]`, and the result has the shape of `input`.
///
/// It is made by tensor operations, so gradients flow to all five tensors.
pub fn normalize_channels(
    input: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    epsilon: f64,
) -> Tensor {
    let mut along = vec![1; input.dims()];
    along[1] = input.shape()[1];
    let gain = weight / (variance + epsilon).sqrt();
    (input - mean.reshape(&along)) * gain.reshape(&along) + bias.reshape(&along)
}
