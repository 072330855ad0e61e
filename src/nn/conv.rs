//! Convolutional layers.

use std::any::Any;

use super::init::by_fan_in;
use super::{Field, Layer, boxed};
use crate::module::{Module, Parameter};
use crate::tensor::{ConvOptions, PerAxis, Tensor};

/// A layer that slides learnt kernels over `N` axes, and adds a bias to each output channel.
///
/// ```
/// # use matchstick::prelude::*;
/// let layer = Conv2d::with_options(3, 8, 5, ConvOptions::new().padding(2));
/// assert_eq!(layer.forward(&Tensor::ones([4, 3, 28, 28])).shape(), [4, 8, 28, 28]);
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Conv<const N: usize> {
    /// `[outputs, inputs / groups, kernel..]`.
    pub weight: Parameter<Tensor>,
    /// `[outputs]`.
    pub bias: Option<Parameter<Tensor>>,
    options: ConvOptions<N>,
}

/// The layer for [`Tensor::conv1d`].
pub type Conv1d = Conv<1>;

/// The layer for [`Tensor::conv2d`].
pub type Conv2d = Conv<2>;

impl<const N: usize> Conv<N> {
    /// A layer from `inputs` channels to `outputs`, with the default [`ConvOptions`].
    #[track_caller]
    pub fn new(inputs: usize, outputs: usize, kernel: impl PerAxis<N>) -> Self {
        Self::with_options(inputs, outputs, kernel, ConvOptions::new())
    }

    /// A layer whose weights and biases are uniform on ±1 / √fan-in, as PyTorch's are. The fan-in is
    /// the number of weights in one filter.
    #[track_caller]
    pub fn with_options(
        inputs: usize,
        outputs: usize,
        kernel: impl PerAxis<N>,
        options: ConvOptions<N>,
    ) -> Self {
        let groups = options.groups;
        assert!(
            groups > 0 && inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups),
            "cannot split {inputs} inputs and {outputs} outputs into {groups} groups"
        );
        let shape = [&[outputs, inputs / groups][..], &kernel.per_axis()].concat();
        let fan_in = shape[1..].iter().copied().fold(1, usize::saturating_mul);
        Self {
            weight: by_fan_in(&shape, fan_in),
            bias: Some(by_fan_in(&[outputs], fan_in)),
            options,
        }
    }

    /// This layer with no bias, as suits one that a normalisation follows.
    #[must_use]
    pub fn without_bias(mut self) -> Self {
        self.bias = None;
        self
    }
}

impl<const N: usize> Module<Tensor> for Conv<N> {
    fn own_parameters(&self) -> Vec<(String, Parameter<Tensor>)> {
        let mut own = vec![("weight".into(), self.weight.clone())];
        own.extend(self.bias.clone().map(|bias| ("bias".into(), bias)));
        own
    }

    fn type_name(&self) -> &'static str {
        if N == 1 { "Conv1d" } else { "Conv2d" }
    }

    fn boxed_copy(&self) -> Option<Box<dyn Any>> {
        boxed(Self {
            weight: self.weight.duplicate()?,
            bias: self.bias.duplicate()?,
            options: self.options,
        })
    }
}

impl Layer for Conv1d {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let bias = self.bias.as_ref().map(Parameter::value);
        input.convolve(&self.weight.value(), bias.as_ref(), self.options)
    }
}

impl Layer for Conv2d {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let bias = self.bias.as_ref().map(Parameter::value);
        input.convolve(&self.weight.value(), bias.as_ref(), self.options)
    }
}
