//! Stochastic gradient descent.

use std::collections::HashSet;

use super::Optimizer;
use crate::module::Parameter;
use crate::tensor::{Gradients, Tensor, no_grad};

/// Moves each parameter against its gradient, by that gradient times the learning rate.
#[derive(Debug)]
pub struct Sgd {
    parameters: Vec<Parameter<Tensor>>,
    learning_rate: f64,
}

impl Sgd {
    /// An optimiser for `parameters`. One that is listed twice still moves once.
    ///
    /// # Panics
    ///
    /// If `learning_rate` is negative or not finite.
    #[track_caller]
    pub fn new(
        parameters: impl IntoIterator<Item = Parameter<Tensor>>,
        learning_rate: f64,
    ) -> Self {
        assert!(
            (0.0..f64::INFINITY).contains(&learning_rate),
            "cannot train at a learning rate of {learning_rate}: it must be finite, and 0 or more"
        );
        let mut seen = HashSet::new();
        let parameters = parameters
            .into_iter()
            .filter(|p| seen.insert(p.id()))
            .collect();
        Self {
            parameters,
            learning_rate,
        }
    }
}

impl Optimizer for Sgd {
    fn step(&mut self, grads: &Gradients) {
        for parameter in &self.parameters {
            if let Some(grad) = grads.get(parameter) {
                parameter.set(no_grad(|| parameter.value() - grad * self.learning_rate));
            }
        }
    }
}
