//! Layer normalisation as a layer.

use super::Layer;
use crate::define_module;
use crate::module::Parameter;
use crate::tensor::{Ints, Tensor};

define_module! {
    /// The layer that applies [`Tensor::layer_norm`], with a learned weight and bias.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let normal = LayerNorm::new(8).forward(&Tensor::arange(0..8));
    /// assert!(normal.mean_all().item().abs() < 1e-5);
    /// ```
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct LayerNorm {
        /// Starts as ones.
        pub weight: Parameter<Tensor>,
        /// Starts as zeros.
        pub bias: Parameter<Tensor>,
        /// What is added to the variance: 10⁻⁵ unless changed.
        pub epsilon: f64,
    }
}

impl LayerNorm {
    /// A layer for inputs whose last axes have `shape`, which is usually one width.
    #[track_caller]
    pub fn new(shape: impl Ints) -> Self {
        Self {
            weight: Parameter::new(Tensor::ones(&shape)),
            bias: Parameter::new(Tensor::zeros(&shape)),
            epsilon: 1e-5,
        }
    }
}

impl Layer for LayerNorm {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        input.layer_norm(&self.weight.value(), &self.bias.value(), self.epsilon)
    }
}
