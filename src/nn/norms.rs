//! Group normalisation and RMS normalisation as layers.

use super::Layer;
use crate::define_module;
use crate::module::Parameter;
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
