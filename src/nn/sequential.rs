//! Layers applied one after another.

use std::any::Any;
use std::sync::Arc;

use super::copy::copied_layer;
use super::{Layer, boxed};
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
    layers: Vec<Arc<dyn Layer>>,
}

impl Sequential {
    /// An empty chain, which returns its input.
    pub fn new() -> Self {
        Self::default()
    }

    /// This chain with `layer` added at its end.
    #[must_use]
    pub fn then(mut self, layer: impl Layer + 'static) -> Self {
        self.layers.push(Arc::new(layer));
        self
    }

    /// This chain with a function that has no parameters added at its end, such as `Tensor::sin`.
    #[must_use]
    pub fn then_fn(self, function: impl Fn(&Tensor) -> Tensor + Send + Sync + 'static) -> Self {
        self.then(Function(Arc::new(function)))
    }
}

struct Function<F>(Arc<F>);

impl<F: 'static> Module<Tensor> for Function<F> {
    fn boxed_copy(&self) -> Option<Box<dyn Any>> {
        boxed(Self(Arc::clone(&self.0)))
    }
}

impl<F: Fn(&Tensor) -> Tensor + Send + Sync + 'static> Layer for Function<F> {
    fn forward(&self, input: &Tensor) -> Tensor {
        self.0(input)
    }
}

/// Prints the name and the shape of each parameter.
impl std::fmt::Debug for Sequential {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Sequential");
        for (name, parameter) in self.named_parameters() {
            fields.field(&name, &format_args!("{:?}", parameter.value().shape()));
        }
        fields.finish_non_exhaustive()
    }
}

impl Module<Tensor> for Sequential {
    fn children(&self) -> Vec<(String, &dyn Module<Tensor>)> {
        let numbered = self.layers.iter().enumerate();
        numbered
            .map(|(number, layer)| (number.to_string(), &**layer as _))
            .collect()
    }

    fn boxed_copy(&self) -> Option<Box<dyn Any>> {
        // A layer of no size holds nothing that two chains could share.
        let copy = |layer: &Arc<dyn Layer>| match size_of_val(&**layer) {
            0 => Arc::clone(layer),
            _ => copied_layer(&**layer).into(),
        };
        let layers = self.layers.iter().map(copy).collect();
        boxed(Self { layers })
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
