//! The random initialisation of parameters.

use crate::module::Parameter;
use crate::scoped;
use crate::tensor::{SKIPS_DRAWS, Tensor};

/// Runs `build` without drawing or storing any initial weights, for a model that is about to be loaded.
///
/// In it, the layers' initialisers, [`Tensor::rand`] and [`Tensor::randn`] give NaN in place of random
/// numbers, and take no memory. So a weight that is never loaded shows in the results.
///
/// ```
/// # use matchstick::prelude::*;
/// let (trained, model) = (Linear::new(2, 3), skip_init(|| Linear::new(2, 3)));
/// assert!(model.weight.value().isnan().all(..).item() == 1.0);
/// model.load_state_dict(&trained.state_dict())?;
/// # Ok::<(), matchstick::nn::StateError>(())
/// ```
pub fn skip_init<R>(build: impl FnOnce() -> R) -> R {
    let _restore = scoped::set(&SKIPS_DRAWS, ());
    build()
}

/// A parameter drawn uniformly from ±`bound`.
#[track_caller]
pub(super) fn uniform(shape: &[usize], bound: f64) -> Parameter<Tensor> {
    Parameter::new(match Tensor::undrawn(shape) {
        Some(undrawn) => undrawn,
        None => (Tensor::rand(shape) * 2.0 - 1.0) * bound,
    })
}

/// PyTorch's default for a layer whose fan-in is `inputs`: uniform on ±1 / √`inputs`.
///
/// The variance, 1 / (3 × `inputs`), is a sixth of that of Kaiming initialisation.
#[track_caller]
pub(super) fn by_fan_in(shape: &[usize], inputs: usize) -> Parameter<Tensor> {
    match inputs {
        0 => uniform(shape, 0.0),
        _ => uniform(shape, (inputs as f64).sqrt().recip()),
    }
}
