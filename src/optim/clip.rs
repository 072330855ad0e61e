//! Limits on gradients, so that one bad batch cannot throw a model far.

use super::{checked, distinct};
use crate::module::Parameter;
use crate::tensor::{Gradients, Tensor};

/// Scales the gradients of `parameters` down together, until their joint length is at most `limit`.
///
/// Returns the length before, as a tensor of rank 0. As in PyTorch, if that is NaN or infinite then
/// the gradients come to hold NaN.
///
/// # Panics
///
/// If `limit` is negative or not finite.
#[track_caller]
pub fn clip_grad_norm(
    grads: &mut Gradients,
    parameters: &[Parameter<Tensor>],
    limit: f64,
) -> Tensor {
    let limit = checked("gradient limit", limit);
    let present = distinct(parameters).filter_map(|parameter| grads.get(parameter));
    let squares = present.map(|grad| (grad * grad).sum_all());
    let Some(length) = squares.reduce(|a, b| a + b).map(|total| total.sqrt()) else {
        return Tensor::zeros(());
    };
    let scale = (limit / (&length + 1e-6)).minimum(1.0);
    change_each(grads, parameters, |grad| grad * &scale);
    length
}

/// Brings each element of the gradients of `parameters` to within ±`limit`.
///
/// # Panics
///
/// If `limit` is negative or not finite.
#[track_caller]
pub fn clip_grad_value(grads: &mut Gradients, parameters: &[Parameter<Tensor>], limit: f64) {
    let limit = checked("gradient limit", limit);
    change_each(grads, parameters, |grad| grad.clamp(-limit, limit));
}

fn change_each(
    grads: &mut Gradients,
    parameters: &[Parameter<Tensor>],
    change: impl Fn(&Tensor) -> Tensor,
) {
    for parameter in distinct(parameters) {
        if let Some(grad) = grads.get_mut(parameter) {
            *grad = change(grad);
        }
    }
}
