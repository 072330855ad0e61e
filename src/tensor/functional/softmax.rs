//! Softmax, which turns logits into probabilities, and its logarithm.

use crate::profile;
use crate::tensor::autograd::fused::fused_rule;
use crate::tensor::{Int, Operation, Tensor, keepdim, unrecorded};
use crate::tensor_ops::Fusion;

impl Tensor {
    /// The exponentials of the elements, scaled to add up to 1 along `axis`.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::new([1000., 1000.]).softmax(0).to_vec::<f32>(), [0.5, 0.5]);
    /// ```
    #[track_caller]
    pub fn softmax(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("softmax");
        let (axis, x) = (self.axis("take the softmax of", axis), self.floats());
        x.check_room("take the softmax of", x.shape(), x.dtype());
        x.normalized(axis, false)
    }

    /// The logarithm of the [`softmax`](Self::softmax), finite even where that rounds to 0.
    #[track_caller]
    pub fn log_softmax(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("log_softmax");
        let (axis, x) = (self.axis("take the log-softmax of", axis), self.floats());
        x.check_room("take the log-softmax of", x.shape(), x.dtype());
        x.normalized(axis, true)
    }

    #[track_caller]
    fn normalized(self, axis: usize, is_log: bool) -> Tensor {
        let fusion = Fusion::Softmax { axis, is_log };
        if self.dims() > 0
            && let Some([output]) = unrecorded(fusion, &[&self.detach()])
        {
            // The vector-Jacobian products, for an output that one kernel computed.
            let rule = move |grad: &Tensor, output: &Tensor| match is_log {
                true => grad - output.exp() * grad.sum(keepdim(axis)),
                false => (grad - (grad * output).sum(keepdim(axis))) * output,
            };
            return Operation::new(fusion.name(), output)
                .rule_with_output(&self, move |grad, output| {
                    fused_rule(fusion, rule, grad, output)
                })
                .finish();
        }
        match is_log {
            _ if self.size() == 0 => self,
            true => log_softmax(&self, axis),
            false => softmax(&self, axis),
        }
    }
}

/// The exponential of each logit, divided by the sum of those along `axis`, in the shape of `scores`.
///
/// `scores` holds the logits, as floats, and is not empty. They may be of any size, such as ±10⁴ or
/// ±10³⁰, and those of one slice along `axis` may be far from those of another, at no cost in
/// accuracy. A logit of −∞ gets 0, so long as its slice has a finite one. What +∞ or NaN does to its
/// own slice is left open.
///
/// It is made by tensor operations, so its gradients need no rule.
fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    // A softmax does not notice a shift, so no gradient need flow through it.
    let weights = (scores - scores.detach().amax(keepdim(axis))).exp();
    &weights / weights.sum(keepdim(axis))
}

/// The logarithm of [`softmax`], for the same inputs and as accurately. It is finite wherever the
/// logit's distance from its slice's maximum is, even if the probability itself rounds to 0.
///
/// It is made by tensor operations, so its gradients need no rule.
fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    let shifted = scores - scores.detach().amax(keepdim(axis));
    &shifted - shifted.exp().sum(keepdim(axis)).log()
}
