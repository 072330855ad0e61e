//! The transposed convolution as a layer.

use super::Layer;
use super::init::by_fan_in;
use crate::define_module;
use crate::module::Parameter;
use crate::profile;
use crate::tensor::{ConvOptions, PerAxis, Tensor};

define_module! {
    /// The layer that applies [`Tensor::conv_transpose2d`], and adds a bias to each output channel.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let layer = ConvTranspose2d::with_options(8, 4, 2, ConvOptions::new().stride(2));
    /// assert_eq!(layer.forward(&Tensor::ones([5, 8, 7, 7])).shape(), [5, 4, 14, 14]);
    /// ```
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct ConvTranspose2d {
        /// `[inputs, outputs / groups, height, width]`.
        pub weight: Parameter<Tensor>,
        /// `[outputs]`.
        pub bias: Option<Parameter<Tensor>>,
        options: ConvOptions<2>,
        output_padding: [usize; 2],
    }
}

impl ConvTranspose2d {
    /// A layer from `inputs` channels to `outputs`, with the default [`ConvOptions`].
    #[track_caller]
    pub fn new(inputs: usize, outputs: usize, kernel: impl PerAxis<2>) -> Self {
        Self::with_options(inputs, outputs, kernel, ConvOptions::new())
    }

    /// A layer initialised as PyTorch's is, which takes the fan-in from all but the weight's first axis.
    #[track_caller]
    pub fn with_options(
        inputs: usize,
        outputs: usize,
        kernel: impl PerAxis<2>,
        options: ConvOptions<2>,
    ) -> Self {
        let (groups, [rows, columns]) = (options.groups, kernel.per_axis());
        assert!(
            groups > 0 && inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups),
            "cannot split {inputs} inputs and {outputs} outputs into {groups} groups"
        );
        let shape = [inputs, outputs / groups, rows, columns];
        let fan_in = shape[1..].iter().copied().fold(1, usize::saturating_mul);
        Self {
            weight: by_fan_in(&shape, fan_in),
            bias: Some(by_fan_in(&[outputs], fan_in)),
            options,
            output_padding: [0, 0],
        }
    }

    /// Sets how many more rows and columns the output ends with.
    #[must_use]
    pub fn output_padding(mut self, amount: impl PerAxis<2>) -> Self {
        self.output_padding = amount.per_axis();
        self
    }

    /// This layer with no bias.
    #[must_use]
    pub fn without_bias(mut self) -> Self {
        self.bias = None;
        self
    }
}

impl Layer for ConvTranspose2d {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let _name = profile::operation("conv_transpose2d");
        let weight = self.weight.value();
        let output = input.conv_transpose2d(&weight, self.options, self.output_padding);
        match &self.bias {
            Some(bias) => output + bias.value().reshape([-1, 1, 1]),
            None => output,
        }
    }
}
