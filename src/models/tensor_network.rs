//! The network of [`ScalarNetwork`](super::ScalarNetwork) again, a whole batch at a time.

use super::{Classifier, Learner};
use crate::data::Point;
use crate::module::Module;
use crate::nn::{Field, Layer, Linear, boxed};
use crate::tensor::{Tensor, no_grad};

/// Three layers, which take each position to a logit for class 1.
#[derive(Debug)]
#[non_exhaustive]
pub struct TensorNetwork {
    /// From 2 numbers to `hidden`, from those to `hidden` more, and from those to 1.
    pub layers: [Linear; 3],
}

impl TensorNetwork {
    /// A random network with `hidden` outputs in each of its first two layers.
    pub fn new(hidden: usize) -> Self {
        let sizes = [(2, hidden), (hidden, hidden), (hidden, 1)];
        Self {
            layers: sizes.map(|(inputs, outputs)| Linear::new(inputs, outputs)),
        }
    }

    /// Turns `[n, 2]` positions into `[n, 1]` logits: the three layers in turn, with relu after the
    /// first and the second. Gradients flow to every parameter.
    pub fn forward(&self, positions: &Tensor) -> Tensor {
        let [first, second, last] = &self.layers;
        last.forward(&second.forward(&first.forward(positions).relu()).relu())
    }

    /// The binary cross-entropy: the mean, over the points, of minus the logarithm of the probability
    /// given to the point's own class.
    ///
    /// `positions` is `[n, 2]`, and `labels` is `[n]` and holds 0 or 1. Both are f32 and on the
    /// network's device, and `n` is at least 1. The probability of class 1 is the sigmoid of the logit.
    ///
    /// The result has rank 0, and is tracked. It and its gradients are right even for logits of
    /// ±1000, whose sigmoids round to 0 and 1.
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let logits = self.forward(positions);
        let signs = labels.reshape(logits.shape()) * 2.0 - 1.0;
        -(logits * signs).logsigmoid().mean_all()
    }

    /// Moves every parameter against the gradient of the [`loss`](Self::loss), by that gradient
    /// times `learning_rate`, which is 0 or more. All the gradients are taken before anything moves.
    /// Returns the loss before the move.
    pub fn step(&self, positions: &Tensor, labels: &Tensor, learning_rate: f64) -> f64 {
        use crate::optim::{Optimizer, Sgd};

        let loss = self.loss(positions, labels);
        Sgd::new(self.parameters(), learning_rate).step(&loss.backward());
        loss.item()
    }

    /// `values` as f32, on the device that holds the network.
    fn tensor(&self, values: impl Iterator<Item = f64>, shape: &[usize]) -> Tensor {
        let values = values.map(|value| value as f32).collect();
        Tensor::from_vec(values, shape).to_device(self.layers[0].bias.value().device())
    }
}

impl Module<Tensor> for TensorNetwork {
    fn children(&self) -> Vec<(String, &dyn Module<Tensor>)> {
        let numbered = self.layers.iter().enumerate();
        numbered
            .map(|(number, layer)| (number.to_string(), layer as _))
            .collect()
    }

    fn boxed_copy(&self) -> Option<Box<dyn std::any::Any>> {
        let layers = self.layers.duplicate()?;
        boxed(Self { layers })
    }
}

impl Classifier for TensorNetwork {
    fn probabilities(&self, positions: &[[f64; 2]]) -> Vec<f64> {
        let positions = self.tensor(positions.iter().flatten().copied(), &[positions.len(), 2]);
        no_grad(|| self.forward(&positions).sigmoid()).to_vec()
    }
}

impl Learner for TensorNetwork {
    fn learn(&self, points: &[Point], learning_rate: f64) -> f64 {
        let count = points.len();
        let positions = self.tensor(points.iter().flat_map(|point| point.position), &[count, 2]);
        let labels = self.tensor(points.iter().map(|point| point.label.into()), &[count]);
        self.step(&positions, &labels, learning_rate)
    }
}
