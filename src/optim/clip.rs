//! Gradient clipping, so that one bad batch cannot throw a model far.

use super::checked;
use super::group::{check_reached, distinct};
use crate::module::Parameter;
use crate::profile;
use crate::tensor::{Gradients, Tensor};
use crate::tensor_ops::DType;

/// Scales the gradients of `parameters` down together, until their joint L2 norm is at most `limit`.
///
/// Returns the norm before clipping, as a tensor of rank 0. As in PyTorch, if that is NaN or infinite then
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
    let _name = profile::operation("clip_grad_norm");
    check(grads, parameters, limit);
    let present: Vec<_> = distinct(parameters).filter_map(|p| grads.get(p)).collect();
    if present.is_empty() {
        return Tensor::zeros(());
    }
    let length = joint_length(&present);
    let scale = (limit / (&length + 1e-6)).minimum(1.0);
    change_each(grads, parameters, |grad| grad * &scale);
    length
}

/// The L2 norm of one tensor or more, as one vector, even if its square overflows.
fn joint_length(tensors: &[&Tensor]) -> Tensor {
    let length = |square: &dyn Fn(&Tensor) -> Tensor| {
        let squares = tensors.iter().map(|x| square(x).sum_all());
        squares.reduce(|a, b| a + b).expect("there is one").sqrt()
    };
    let plain = length(&|x| x.fused_squares().unwrap_or_else(|| x * x));
    // Asking a GPU would make it wait.
    if !plain.device().is_gpu() && plain.item().is_finite() {
        return plain;
    }
    let unit = 2_f64.powi(if plain.dtype() == DType::F32 { 70 } else { 600 });
    let shrunk = length(&|x| (x / unit).pow(2));
    plain.lt(f64::INFINITY).if_else(&plain, shrunk * unit)
}

/// Brings each element of the gradients of `parameters` to within ±`limit`.
///
/// # Panics
///
/// If `limit` is negative or not finite, if there are no `parameters`, or if `grads` is for none of
/// them and they are not all frozen.
#[track_caller]
pub fn clip_grad_value(grads: &mut Gradients, parameters: &[Parameter<Tensor>], limit: f64) {
    let _name = profile::operation("clip_grad_value");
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
