//! Layers and losses.
//!
//! ```
//! use matchstick::prelude::*;
//!
//! let model = Sequential::new().then(Linear::new(4, 8)).then(Relu).then(Linear::new(8, 3));
//! assert_eq!(model.forward(&Tensor::randn([10, 4])).shape(), [10, 3]);
//! assert_eq!(model.named_parameters()[2].0, "2.weight");
//! ```

mod activations;
mod flatten;
mod linear;
mod loss;
mod sequential;

pub use activations::{Gelu, Relu, Sigmoid, Tanh};
pub use flatten::Flatten;
pub use linear::Linear;
pub use loss::{bce_with_logits, cross_entropy, mse_loss};
pub use sequential::Sequential;

use crate::module::Module;
use crate::tensor::Tensor;

/// A module that turns one tensor into another.
pub trait Layer: Module<Tensor> + Send + Sync {
    /// The output for `input`.
    fn forward(&self, input: &Tensor) -> Tensor;
}
