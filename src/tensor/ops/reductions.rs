//! Sums along axes, and what is made of them.

use super::reduction_axes::Plan;
use crate::profile;
use crate::tensor::{Axes, Operation, Tensor, keepdim};
use crate::tensor_ops::Reduction;

impl Tensor {
    /// The sum along `axes`. Bytes and truth values are summed as i64, and an empty sum is 0.
    ///
    /// Totals along an axis are kept in f64, so a long sum of f32 is rounded only at its end.
    #[track_caller]
    pub fn sum(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("sum");
        self.sum_by(self.plan("sum", axes))
    }

    #[track_caller]
    fn sum_by(&self, plan: Plan) -> Tensor {
        let (shape, axes) = (self.shape().to_vec(), plan.axes.clone());
        Operation::new("sum", self.reduce(Reduction::Sum, &plan))
            .rule(self, move |grad| sum_backward(grad, &shape, &axes))
            .finish()
    }
}

/// The gradient for a tensor of `input_shape`, given that for its sum along `axes`.
///
/// `axes` are distinct, in any order, and may be none. `grad` has the shape of the sum, from which
/// those axes have either vanished or stayed with size 1. The result has exactly `input_shape`,
/// in which a size may be 0.
///
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut kept = input_shape.to_vec();
    for &axis in axes {
        kept[axis] = 1;
    }
    grad.reshape(kept).expand(input_shape)
}

impl Tensor {
    /// The sum of all the elements, as a tensor of rank 0.
    #[track_caller]
    pub fn sum_all(&self) -> Tensor {
        let _name = profile::operation("sum_all");
        self.sum(self.all_axes())
    }

    /// The mean along `axes`, of floats. An empty mean is NaN.
    #[track_caller]
    pub fn mean(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("mean");
        let plan = self.float_plan("take the mean of", axes);
        let (shape, value) = (self.shape().to_vec(), self.reduce(Reduction::Mean, &plan));
        Operation::new("mean", value)
            .rule(self, move |grad| {
                sum_backward(&(grad / plan.count as f64), &shape, &plan.axes)
            })
            .finish()
    }

    /// The mean of all the elements, as a tensor of rank 0.
    #[track_caller]
    pub fn mean_all(&self) -> Tensor {
        let _name = profile::operation("mean_all");
        self.mean(self.all_axes())
    }

    /// The variance of a sample along `axes`: it divides by one less than the count.
    #[track_caller]
    pub fn var(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("var");
        self.var_with(axes, 1)
    }

    /// The variance along `axes`, which divides by `correction` less than the count.
    #[track_caller]
    pub fn var_with(&self, axes: impl Axes, correction: usize) -> Tensor {
        let _name = profile::operation("var_with");
        let plan = self.float_plan("take the variance of", axes);
        let freedom = plan.count.saturating_sub(correction);
        if let Some(variance) = self.fused_variance(&plan, freedom as f64) {
            return variance;
        }
        let deviation = self.centred(&plan.axes);
        // Dividing first keeps the total from overflowing, and by a power of two it loses nothing.
        let most = freedom.next_power_of_two() as f64;
        (&deviation / most * deviation).sum_by(plan) / (freedom as f64 / most)
    }

    /// This tensor less its mean along `axes`.
    #[track_caller]
    pub(in crate::tensor) fn centred(&self, axes: &[usize]) -> Tensor {
        // A large mean can be rounded by more than the spread. What is left of it is not large.
        let roughly = self - self.detach().mean(keepdim(axes));
        &roughly - roughly.mean(keepdim(axes))
    }

    /// The logarithm of the sum of the exponentials along `axes`, without overflow.
    #[track_caller]
    pub fn logsumexp(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("logsumexp");
        let (x, plan) = (self.floats(), self.plan("take the log-sum-exp of", axes));
        let top = x.reduce(Reduction::Max, &plan).reshape(&plan.kept);
        let shift = top.masked_fill(&top.abs().eq(f64::INFINITY), 0.0);
        let value = (x.detach() - &shift).exp().sum(keepdim(&plan.axes)).log() + shift;
        Operation::new("logsumexp", value.reshape(&plan.shape))
            .rule_with_output(self, move |grad, total| {
                grad.reshape(&plan.kept) * (&x - total.reshape(&plan.kept)).exp()
            })
            .finish()
    }
}
