//! Group normalisation and RMS normalisation as layers, and the fused form of a batch norm.

use super::{BatchNorm, Layer};
use crate::define_module;
use crate::module::{Mode, Parameter};
use crate::tensor::functional::batch_norm::fused_batch_norm;
use crate::tensor::{Ints, Tensor};

define_module! {
    /// The layer that applies [`Tensor::group_norm`], with a learned weight and bias.
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct GroupNorm {
        /// `[channels]`, which start as ones.
        pub weight: Parameter<Tensor>,
        /// `[channels]`, which start as zeros.
        pub bias: Parameter<Tensor>,
        /// What is added to the variance: 10⁻⁵ unless changed.
        pub epsilon: f64,
        groups: usize,
    }
}

impl GroupNorm {
    /// A layer for inputs of `channels` channels, which `groups` must divide.
    #[track_caller]
    pub fn new(groups: usize, channels: usize) -> Self {
        assert!(
            groups > 0 && channels.is_multiple_of(groups),
            "cannot split {channels} channels into {groups} groups"
        );
        Self {
            weight: Parameter::new(Tensor::ones(channels)),
            bias: Parameter::new(Tensor::zeros(channels)),
            epsilon: 1e-5,
            groups,
        }
    }
}

impl Layer for GroupNorm {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let (weight, bias) = (self.weight.value(), self.bias.value());
        input.group_norm(self.groups, &weight, &bias, self.epsilon)
    }
}

define_module! {
    /// The layer that applies [`Tensor::rms_norm`], with a learned weight.
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct RmsNorm {
        /// Starts as ones.
        pub weight: Parameter<Tensor>,
        /// What is added to the mean square. It starts as `f32::EPSILON`, as PyTorch's is for f32.
        pub epsilon: f64,
    }
}

impl RmsNorm {
    /// A layer for inputs whose last axes have `shape`, which is usually one width.
    #[track_caller]
    pub fn new(shape: impl Ints) -> Self {
        Self {
            weight: Parameter::new(Tensor::ones(shape)),
            epsilon: f32::EPSILON.into(),
        }
    }
}

impl Layer for RmsNorm {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        input.rms_norm(&self.weight.value(), self.epsilon)
    }
}

impl BatchNorm {
    /// The layer's step, or `None`, with nothing changed, if the backend declines.
    #[track_caller]
    pub(super) fn by_one_kernel(&self, input: &Tensor, mode: Mode) -> Option<Tensor> {
        let (cells, momentum) = ([&self.running_mean, &self.running_var], self.momentum);
        let (weight, bias, running) = (
            self.weight.value(),
            self.bias.value(),
            cells.map(|it| it.value()),
        );
        let inputs = [input, &weight, &bias, &running[0], &running[1]];
        let inputs = if mode == Mode::Train {
            &inputs[..3]
        } else {
            &inputs
        };
        let (output, measured) = fused_batch_norm(inputs, self.epsilon)?;
        let count = (input.size() / weight.size()) as f64;
        let gains = [momentum, momentum * count / (count - 1.0)];
        for (i, new) in measured.iter().take(2).enumerate() {
            cells[i].set(&running[i] * (1.0 - momentum) + new * gains[i]);
        }
        Some(output)
    }
}
