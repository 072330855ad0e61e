//! Layers applied one after another.

use super::Layer;
use crate::module::Module;
use crate::tensor::Tensor;

/// A chain of layers, each fed the output of the one before. They are named `0`, `1` and so on.
///
/// ```
/// # use matchstick::prelude::*;
/// let model = Sequential::new().then(Flatten).then(Linear::new(28 * 28, 10));
/// assert_eq!(model.forward(&Tensor::ones([4, 28, 28])).shape(), [4, 10]);
/// ```
#[derive(Default)]
pub struct Sequential {
    layers: Vec<Box<dyn Layer>>,
}

impl Sequential {
    /// An empty chain, which returns its input.
    pub fn new() -> Self {
        Self::default()
    }

    /// This chain with `layer` added at its end.
    #[must_use]
    pub fn then(mut self, layer: impl Layer + 'static) -> Self {
        self.layers.push(Box::new(layer));
        self
    }
}

impl std::fmt::Debug for Sequential {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Sequential({} layers)", self.layers.len())
    }
}

impl Module<Tensor> for Sequential {
    fn children(&self) -> Vec<(String, &dyn Module<Tensor>)> {
        let numbered = self.layers.iter().enumerate();
        numbered
            .map(|(number, layer)| (number.to_string(), &**layer as _))
            .collect()
    }
}

impl Layer for Sequential {
    fn forward(&self, input: &Tensor) -> Tensor {
        let mut x = input.clone();
        for layer in &self.layers {
            x = layer.forward(&x);
        }
        x
    }
}
