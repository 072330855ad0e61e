//! The functions that networks are made of, as in `torch.nn.functional`.

mod activations;
pub(super) mod attention;
pub(super) mod batch_norm;
pub(super) mod conv;
mod conv1d;
mod conv2d;
pub mod embedding;
mod layer_norm;
mod linear;
mod pool;
mod softmax;
mod windows;
