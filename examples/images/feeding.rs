//! A data set may be too large for a GPU, so it stays on the CPU and goes over a batch at a time.

use matchstick::prelude::*;

/// A model, and the device to which its input must be moved.
pub struct Fed<'a>(pub &'a dyn Layer, pub Device);

impl Module<Tensor> for Fed<'_> {
    fn children(&self) -> Vec<(String, &dyn Module<Tensor>)> {
        vec![("model".into(), self.0)]
    }
}

impl Layer for Fed<'_> {
    fn forward(&self, input: &Tensor) -> Tensor {
        self.0.forward(&input.to_device(self.1))
    }
}

/// The cross-entropy, on the device of the logits.
pub fn loss(logits: &Tensor, labels: &Tensor) -> Tensor {
    cross_entropy(logits, &labels.to_device(logits.device()))
}
