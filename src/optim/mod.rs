//! Optimisers: rules for changing parameters, given their gradients.
//!
//! ```
//! use matchstick::optim::clip_grad_norm;
//! use matchstick::prelude::*;
//!
//! let (model, x, y) = (Linear::new(3, 1), Tensor::randn([8, 3]), Tensor::ones([8, 1]));
//! let mut optimizer = AdamW::new(model.parameters(), 0.1).weight_decay(0.001);
//! let schedule = RateSchedule::cosine(0.1, 200).warmup(10);
//! for step in 0..200 {
//!     let mut grads = mse_loss(&model.forward(&x), &y).backward();
//!     clip_grad_norm(&mut grads, &model.parameters(), 1.0);
//!     optimizer.set_learning_rate(schedule.rate(step));
//!     optimizer.step(&grads);
//! }
//! assert!(mse_loss(&model.forward(&x), &y).item() < 0.01);
//! ```

mod adam;
mod clip;
mod group;
mod parameter_group;
mod schedule;
mod sgd;
#[doc(hidden)]
pub mod steps;

pub use adam::{Adam, AdamW};
pub use clip::{clip_grad_norm, clip_grad_value};
pub use parameter_group::ParameterGroup;
pub use schedule::RateSchedule;
pub use sgd::Sgd;

use crate::module::{Buffer, Parameter};
use crate::tensor::{Gradients, Tensor, unrecorded};
use crate::tensor_ops::Fusion;

/// Something that trains a list of parameters.
pub trait Optimizer {
    /// Updates each parameter that has a gradient in `grads` and is not frozen, and no other.
    ///
    /// # Panics
    ///
    /// The library's optimisers do, before anything moves, if `grads` is for none of their parameters
    /// and those are not all frozen, or if a gradient differs from its parameter in shape, type or
    /// device.
    fn step(&mut self, grads: &Gradients);

    /// The learning rate of the next step.
    fn learning_rate(&self) -> f64;

    /// Changes the learning rate. Those of any [groups](ParameterGroup) change in proportion.
    ///
    /// # Panics
    ///
    /// If it is negative or not finite.
    fn set_learning_rate(&mut self, learning_rate: f64);

    /// All that this optimiser remembers between steps, which a checkpoint saves and restores: each
    /// cell, with its parameter and its name in PyTorch, such as `exp_avg`.
    fn state(&self) -> Vec<(Parameter<Tensor>, &'static str, Buffer<Tensor>)>;

    /// What decides the steps besides the state and the learning rate, by name: the `kind`, such as
    /// `AdamW`, and settings such as `momentum`. A checkpoint saves them, and does not resume in an
    /// optimiser that gives one of them another value.
    ///
    /// By default there are none. An optimiser that wraps another should return that one's.
    fn settings(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}

/// Panics if a parameter has been converted since the optimiser made `state` for it.
fn check_state(value: &Tensor, state: &Tensor) {
    let [(dtype, device), (was, was_on)] = [value, state].map(|x| (x.dtype(), x.device()));
    assert!(
        (dtype, device) == (was, was_on),
        "cannot train a parameter of {dtype} on {device} by an optimiser made for {was} on \
         {was_on}: make the optimiser after `set_dtype` or `set_device`"
    );
}

/// `x` plus `scale` times `y`, which has the same shape.
fn add_scaled(x: &Tensor, y: &Tensor, scale: f64) -> Tensor {
    match unrecorded(Fusion::AddScaled { scale }, &[x, y]) {
        Some([sum]) => sum,
        None => x + y * scale,
    }
}

/// `value`, once it is known to be finite and 0 or more.
#[track_caller]
fn checked(setting: &str, value: f64) -> f64 {
    assert!(
        (0.0..f64::INFINITY).contains(&value),
        "cannot train at a {setting} of {value}: it must be finite, and 0 or more"
    );
    value
}
