//! Optimisers: rules for changing parameters, given their gradients.

mod sgd;

pub use sgd::Sgd;

use crate::tensor::Gradients;

/// Something that trains a list of parameters.
pub trait Optimizer {
    /// Updates each parameter that has a gradient in `grads`, and leaves the others as they are.
    fn step(&mut self, grads: &Gradients);
}
