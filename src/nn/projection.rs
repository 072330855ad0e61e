//! The fully connected layer, without a bias.

use super::Layer;
use super::init::by_fan_in;
use crate::define_module;
use crate::module::Parameter;
use crate::profile;
use crate::tensor::Tensor;

define_module! {
    /// A [`Linear`](super::Linear) layer with no bias: PyTorch's `Linear(.., bias=False)`.
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct Projection {
        /// `[outputs, inputs]`.
        pub weight: Parameter<Tensor>,
    }
}

impl Projection {
    /// A layer whose weights are drawn uniformly from ±1 / √`inputs`.
    #[track_caller]
    pub fn new(inputs: usize, outputs: usize) -> Self {
        let weight = by_fan_in(&[outputs, inputs], inputs);
        Self { weight }
    }

    /// A layer that shares `weight` with whatever else holds it.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let embedding = Embedding::new(10, 4);
    /// let head = Projection::tied_to(&embedding.weight);
    /// assert_eq!(Sequential::new().then(embedding).then(head).parameters().len(), 1);
    /// ```
    pub fn tied_to(weight: &Parameter<Tensor>) -> Self {
        let weight = weight.clone();
        Self { weight }
    }
}

impl Layer for Projection {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let _name = profile::operation("linear");
        input.apply_linear(&self.weight.value(), None)
    }
}
