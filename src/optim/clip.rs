//! Limits on gradients, so that one bad batch cannot throw a model far.

use super::checked;
use super::group::{check_reached, distinct};
use crate::module::Parameter;
use crate::tensor::{Gradients, Tensor};

/// Scales the gradients of `parameters` down together, until their joint length is at most `limit`.
///
/// Returns the length before, as a tensor of rank 0. As in PyTorch, if that is NaN or infinite then
/// the gradients come to hold NaN.
///
/// # Panics
///
/// If `limit` is negative or not finite, if there are no `parameters`, or if `grads` is for none of
/// them and they are not all frozen.
#[track_caller]
pub fn clip_grad_norm(
    grads: &mut Gradients,
    parameters: &[Parameter<Tensor>],
    limit: f64,
) -> Tensor {
    check(grads, parameters, limit);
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
/// If `limit` is negative or not finite, if there are no `parameters`, or if `grads` is for none of
/// them and they are not all frozen.
#[track_caller]
pub fn clip_grad_value(grads: &mut Gradients, parameters: &[Parameter<Tensor>], limit: f64) {
    check(grads, parameters, limit);
    change_each(grads, parameters, |grad| grad.clamp(-limit, limit));
}

#[track_caller]
fn check(grads: &Gradients, parameters: &[Parameter<Tensor>], limit: f64) {
    checked("gradient limit", limit);
    assert!(
        !parameters.is_empty(),
        "cannot clip the gradients of no parameters"
    );
    check_reached("clip gradients", grads, parameters);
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
