//! Stochastic gradient descent.

use super::group::Group;
use super::steps::momentum_step;
use super::{Optimizer, ParameterGroup, add_scaled, check_state, checked};
use crate::module::{Buffer, Parameter};
use crate::profile;
use crate::tensor::{Gradients, Tensor, unrecorded};
use crate::tensor_ops::Fusion;

/// Moves each parameter against its gradient, by that gradient times the learning rate.
///
/// Each setting panics if it is negative or not finite.
///
/// ```
/// # use matchstick::prelude::*;
/// let weight = Parameter::new(Tensor::new(4.0));
/// let mut optimizer = Sgd::new([weight.clone()], 0.25).momentum(0.9);
/// optimizer.step(&(weight.value() * weight.value()).backward());
/// assert_eq!(weight.value().item(), 2.0);
/// ```
#[derive(Debug)]
#[must_use]
pub struct Sgd {
    /// Each parameter, and its velocity.
    group: Group<Buffer<Tensor>>,
    settings: Settings,
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    learning_rate: f64,
    momentum: f64,
    nesterov: bool,
    weight_decay: f64,
}

impl Sgd {
    /// An optimiser for one parameter or more. One that is listed twice still moves once.
    #[track_caller]
    pub fn new(
        parameters: impl IntoIterator<Item = Parameter<Tensor>>,
        learning_rate: f64,
    ) -> Self {
        let settings = Settings {
            learning_rate: checked("learning rate", learning_rate),
            momentum: 0.0,
            nesterov: false,
            weight_decay: 0.0,
        };
        let group = Group::new(&Vec::from_iter(parameters), at_rest);
        Self { group, settings }
    }

    /// Moves by a velocity instead, which is the gradient plus `momentum` times the last velocity.
    #[track_caller]
    pub fn momentum(mut self, momentum: f64) -> Self {
        self.settings.momentum = checked("momentum", momentum);
        self
    }

    /// Like [`momentum`](Self::momentum), but looks one step ahead, as Nesterov's method does.
    #[track_caller]
    pub fn nesterov(mut self, momentum: f64) -> Self {
        self.settings.nesterov = true;
        self.momentum(momentum)
    }

    /// Adds `weight_decay` times each parameter to its gradient, which is L2 regularisation.
    #[track_caller]
    pub fn weight_decay(mut self, weight_decay: f64) -> Self {
        self.settings.weight_decay = checked("weight decay", weight_decay);
        self
    }

    /// Gives some parameters a learning rate or a weight decay of their own.
    #[track_caller]
    pub fn group(mut self, group: ParameterGroup) -> Self {
        self.group.add(&group, self.settings.learning_rate, at_rest);
        self
    }
}

fn at_rest(value: &Tensor) -> Buffer<Tensor> {
    Buffer::new(value.zeros_like())
}

impl Settings {
    fn moved(&self, value: &Tensor, mut grad: Tensor, state: &Buffer<Tensor>) -> Tensor {
        let (rate, momentum) = (self.learning_rate, self.momentum);
        if self.weight_decay > 0.0 {
            grad = add_scaled(&grad, value, self.weight_decay);
        }
        if momentum == 0.0 {
            return add_scaled(value, &grad, -rate);
        }
        let mut velocity = state.value();
        check_state(value, &velocity);
        let fusion = Fusion::AddScaled { scale: momentum };
        let next = if self.nesterov {
            velocity = add_scaled(&grad, &velocity, momentum);
            add_scaled(value, &add_scaled(&grad, &velocity, momentum), -rate)
        } else if let Some([fused]) = unrecorded(fusion, &[&grad, &velocity]) {
            velocity = fused;
            add_scaled(value, &velocity, -rate)
        } else {
            momentum_step(value, &grad, &mut velocity, rate, momentum)
        };
        state.set(velocity);
        next
    }
}

impl Optimizer for Sgd {
    #[track_caller]
    fn step(&mut self, grads: &Gradients) {
        let _name = profile::operation("sgd");
        let usual = [self.settings.learning_rate, self.settings.weight_decay];
        self.group.step(grads, usual, |value, grad, velocity, own| {
            let mut settings = self.settings;
            [settings.learning_rate, settings.weight_decay] = own;
            settings.moved(value, grad.clone(), velocity)
        });
    }

    fn learning_rate(&self) -> f64 {
        self.settings.learning_rate
    }

    #[track_caller]
    fn set_learning_rate(&mut self, learning_rate: f64) {
        self.settings.learning_rate = checked("learning rate", learning_rate);
    }

    fn state(&self) -> Vec<(Parameter<Tensor>, &'static str, Buffer<Tensor>)> {
        let moving = self.group.iter().filter(|_| self.settings.momentum > 0.0);
        moving
            .map(|(parameter, velocity)| (parameter.clone(), "momentum_buffer", velocity.clone()))
            .chain(self.group.cells())
            .collect()
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let own = [
            ("kind", "Sgd".into()),
            ("momentum", self.settings.momentum.to_string()),
            ("nesterov", self.settings.nesterov.to_string()),
            ("weight_decay", self.settings.weight_decay.to_string()),
        ];
        own.into_iter().chain(self.group.setting()).collect()
    }
}
