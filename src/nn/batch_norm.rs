//! Batch normalisation as a layer, which keeps running statistics for evaluation.

use super::Layer;
use crate::define_module;
use crate::module::{Buffer, Mode, ModeCell, Parameter};
use crate::profile;
use crate::tensor::{Tensor, channel_moments, normalize_channels};

define_module! {
    /// Normalises each channel of `[batch, channels, more..]`. It stands for each of PyTorch's
    /// `BatchNorm1d`, `BatchNorm2d` and `BatchNorm3d`.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let layer = BatchNorm::new(1);
    /// layer.forward(&Tensor::new([[10.], [30.]]));
    /// assert!((layer.running_mean.value().item() - 2.0).abs() < 1e-5);
    /// ```
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct BatchNorm {
        /// `[channels]`, which start as ones.
        pub weight: Parameter<Tensor>,
        /// `[channels]`, which start as zeros.
        pub bias: Parameter<Tensor>,
        /// `[channels]`: an exponential moving average of the batches' means, which starts as zeros.
        pub running_mean: Buffer<Tensor>,
        /// `[channels]`: the same of the batches' unbiased variances, which starts as ones.
        pub running_var: Buffer<Tensor>,
        // Nothing reads it, but PyTorch's files have it.
        num_batches_tracked: Buffer<Tensor>,
        /// The fraction of a running statistic that each batch replaces: 0.1 unless changed.
        pub momentum: f64,
        /// What is added to the variance: 10⁻⁵ unless changed.
        pub epsilon: f64,
        mode: ModeCell,
    }
}

impl BatchNorm {
    /// A layer for inputs of `channels` channels.
    #[track_caller]
    pub fn new(channels: usize) -> Self {
        Self {
            weight: Parameter::new(Tensor::ones(channels)),
            bias: Parameter::new(Tensor::zeros(channels)),
            running_mean: Buffer::new(Tensor::zeros(channels)),
            running_var: Buffer::new(Tensor::ones(channels)),
            num_batches_tracked: Buffer::new(Tensor::from_vec(vec![0_i64], ())),
            momentum: 0.1,
            epsilon: 1e-5,
            mode: ModeCell::default(),
        }
    }

    /// `input`, which is not empty, through [`normalize_channels`] with this layer's numbers.
    ///
    /// In [`Mode::Eval`] it uses the running mean and variance, and changes nothing.
    ///
    /// In [`Mode::Train`] it uses the batch's own [`channel_moments`], and gradients flow through
    /// them. Each running statistic then moves toward the batch's by `momentum` of the gap. Only
    /// that update uses the unbiased variance, which divides by one less than the count of a
    /// channel's values. That count is at least 2.
    ///
    /// `mode` alone decides between the two: freezing the layer and `no_grad` do not.
    /// In either mode, gradients flow to `input`, the weight and the bias.
    fn normalize(&self, input: &Tensor, mode: Mode) -> Tensor {
        let (mean, variance) = match mode {
            Mode::Eval => (self.running_mean.value(), self.running_var.value()),
            Mode::Train => {
                let (mean, variance) = channel_moments(input);
                let count = (input.size() / input.shape()[1]) as f64;
                let blend = |running: &Buffer<Tensor>, new: Tensor| {
                    running.set(running.value() * (1.0 - self.momentum) + new * self.momentum);
                };
                let sample_variance = variance.detach() * (count / (count - 1.0));
                blend(&self.running_mean, mean.detach());
                blend(&self.running_var, sample_variance);
                (mean, variance)
            }
        };
        let (weight, bias) = (self.weight.value(), self.bias.value());
        normalize_channels(input, &mean, &variance, &weight, &bias, self.epsilon)
    }
}

impl Layer for BatchNorm {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let _name = profile::operation("batch_norm");
        let mode = self.mode.get();
        input.check_channels(
            [&self.weight.value(), &self.bias.value()],
            mode == Mode::Train,
        );
        let output = match input.size() {
            0 => input.batch_norm(&self.weight.value(), &self.bias.value(), self.epsilon),
            _ => match self.by_one_kernel(input, mode) {
                Some(output) => output,
                None => self.normalize(input, mode),
            },
        };
        if mode == Mode::Train {
            let count = self.num_batches_tracked.value();
            self.num_batches_tracked.set(&count + count.ones_like());
        }
        output
    }
}
