//! Operations that are one kernel forward and one backward, and still have second derivatives.
//!
//! A kernel records nothing, so its gradients are on no graph. When they must be, the operation is
//! done again from plainer ones, and those are differentiated.

use super::graph::is_recording;
use super::{Operation, Tensor};
use crate::module::Id;

/// Makes `value`, which a kernel computed from `inputs`, differentiable.
///
/// `backward` takes the gradient and the inputs, and gives a gradient for at least those that are
/// tracked. `composed` computes `value` again by tensor operations, from the inputs alone.
pub(super) fn fuse<const N: usize>(
    name: &'static str,
    value: Tensor,
    inputs: [&Tensor; N],
    backward: impl Fn(&Tensor, &[Tensor; N]) -> [Option<Tensor>; N] + Send + Sync + 'static,
    composed: impl Fn(&[Tensor; N]) -> Tensor + Send + Sync + 'static,
) -> Tensor {
    let saved = inputs.map(Tensor::clone);
    let rule = move |grad: &Tensor| {
        if !is_recording() {
            return backward(grad, &saved).into();
        }
        // Fresh nodes keep apart inputs that are one tensor, or that were computed from each other.
        let alias = |x: &Tensor| Operation::new(name, x.clone()).rule(x, Tensor::clone);
        let aliases = saved.each_ref().map(|x| alias(x).finish());
        let boundary = Id::fresh();
        let grads = composed(&aliases).propagate(grad.clone(), true, Some(boundary));
        aliases.iter().map(|x| grads.get(x).cloned()).collect()
    };
    Operation::new(name, value)
        .joint_rule(&inputs, rule)
        .finish()
}
