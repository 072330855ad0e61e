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
mod attention;
mod batch_norm;
mod conv;
mod define;
mod dropout;
mod embedding;
mod flatten;
mod init;
mod layer_norm;
mod linear;
mod loss;
mod pool;
mod projection;
mod sequential;
mod state;

pub use activations::{Gelu, GeluTanh, Relu, Sigmoid, Silu, Tanh};
pub use attention::MultiheadAttention;
pub use batch_norm::BatchNorm;
pub use conv::{Conv, Conv1d, Conv2d};
pub use define::{Field, Parts};
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use flatten::Flatten;
pub use layer_norm::LayerNorm;
pub use linear::Linear;
pub use loss::{bce_with_logits, cross_entropy, mse_loss};
pub use pool::{AvgPool2d, MaxPool2d, ZeroPad2d};
pub use projection::Projection;
pub use sequential::Sequential;
pub use state::{Model, StateDict, StateError};
pub(crate) use state::{StateCell, StateCells};

use crate::module::Module;
use crate::tensor::Tensor;

/// A module that turns one tensor into another.
///
/// ```
/// use matchstick::prelude::*;
///
/// define_module! {
///     struct Residual {
///         inner: Linear,
///     }
/// }
///
/// impl Layer for Residual {
///     fn forward(&self, input: &Tensor) -> Tensor {
///         input + self.inner.forward(input).relu()
///     }
/// }
///
/// let block = Residual { inner: Linear::new(4, 4) };
/// assert_eq!(block.forward(&Tensor::ones([10, 4])).shape(), [10, 4]);
/// ```
pub trait Layer: Module<Tensor> + Send + Sync {
    /// The output for `input`.
    fn forward(&self, input: &Tensor) -> Tensor;
}
