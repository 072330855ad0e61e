//! Combining elements along axes.

use super::{Axes, Int, Operation, Tensor, keepdim, no_grad};
use crate::tensor_ops::Reduction;

/// Which axes a reduction combines, and the shapes that follow.
struct Plan {
    axes: Vec<usize>,
    /// The input's shape, with 1 on each combined axis.
    kept: Vec<usize>,
    /// The result's shape.
    shape: Vec<usize>,
    /// How many elements go into each result.
    count: usize,
}

impl Tensor {
    /// The sum along `axes`. Bytes and truth values are summed as i64, and an empty sum is 0.
    ///
    /// Totals are kept in f64, so a long sum of f32 loses nothing to rounding on the way.
    #[track_caller]
    pub fn sum(&self, axes: impl Axes) -> Tensor {
        self.sum_by(self.plan("sum", axes))
    }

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
/// those axes have either vanished or stayed with size 1. The result has exactly `input_shape`.
fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut kept = input_shape.to_vec();
    for &axis in axes {
        kept[axis] = 1;
    }
    grad.reshape(kept).expand(input_shape)
}

impl Tensor {
    /// The sum of all the elements, as a tensor of rank 0.
    pub fn sum_all(&self) -> Tensor {
        self.sum(self.all_axes())
    }

    /// The mean along `axes`, of floats. An empty mean is NaN.
    #[track_caller]
    pub fn mean(&self, axes: impl Axes) -> Tensor {
        let plan = self.float_plan("take the mean of", axes);
        let count = plan.count as f64;
        self.sum_by(plan) / count
    }

    /// The mean of all the elements, as a tensor of rank 0.
    #[track_caller]
    pub fn mean_all(&self) -> Tensor {
        self.mean(self.all_axes())
    }

    /// The variance of a sample along `axes`: it divides by one less than the count.
    #[track_caller]
    pub fn var(&self, axes: impl Axes) -> Tensor {
        let plan = self.float_plan("take the variance of", axes);
        let deviation = self - self.mean(keepdim(&plan.axes));
        let freedom = plan.count.saturating_sub(1) as f64;
        (&deviation * &deviation).sum_by(plan) / freedom
    }

    /// The maximum along `axes`, or NaN if there is one. Ties share the gradient equally.
    #[track_caller]
    pub fn amax(&self, axes: impl Axes) -> Tensor {
        self.extreme(
            Reduction::Max,
            "amax",
            self.nonempty_plan("take the maximum of", axes),
        )
    }

    /// The minimum along `axes`, or NaN if there is one. Ties share the gradient equally.
    #[track_caller]
    pub fn amin(&self, axes: impl Axes) -> Tensor {
        self.extreme(
            Reduction::Min,
            "amin",
            self.nonempty_plan("take the minimum of", axes),
        )
    }

    fn extreme(&self, op: Reduction, name: &'static str, plan: Plan) -> Tensor {
        let x = self.detach();
        Operation::new(name, self.reduce(op, &plan).to_dtype(self.dtype()))
            .rule_with_output(self, move |grad, best| {
                let winners = x.eq(best.reshape(&plan.kept)).to_dtype(x.dtype());
                grad.reshape(&plan.kept) / winners.sum(keepdim(&plan.axes)) * winners
            })
            .finish()
    }

    /// The position along `axis` of the maximum, as i64. The first NaN wins, and else the first tie.
    #[track_caller]
    pub fn argmax(&self, axis: impl Int) -> Tensor {
        let plan = self.nonempty_plan("find the maximum of", axis.to_isize());
        let x = self.detach().numbers().with_an_axis();
        let axis = plan.axes.first().copied().unwrap_or(0);
        self.sibling(self.backend().argmax(&x.array, axis))
            .reshape(plan.shape)
    }

    /// The logarithm of the sum of the exponentials along `axes`, without overflow.
    #[track_caller]
    pub fn logsumexp(&self, axes: impl Axes) -> Tensor {
        let (x, plan) = (self.floats(), self.plan("take the log-sum-exp of", axes));
        let value = no_grad(|| {
            let top = x.reduce(Reduction::Max, &plan).reshape(&plan.kept);
            let shift = top.masked_fill(&top.abs().eq(f64::INFINITY), 0.0);
            ((&x - &shift).exp().sum(keepdim(&plan.axes)).log() + shift).reshape(&plan.shape)
        });
        Operation::new("logsumexp", value)
            .rule_with_output(self, move |grad, total| {
                grad.reshape(&plan.kept) * (&x - total.reshape(&plan.kept)).exp()
            })
            .finish()
    }

    /// The product along `axes`. Bytes and truth values are multiplied as i64, and an empty product
    /// is 1.
    #[track_caller]
    pub fn prod(&self, axes: impl Axes) -> Tensor {
        let plan = self.plan("take the product of", axes);
        let mut x = self.numbers();
        // Multiplying halves together needs no rule, and no division that a zero would spoil.
        for &axis in &plan.axes {
            if x.length(axis) == 0 {
                x = x.sum(keepdim(axis)) + x.number(1.0, x.dtype());
            }
            while let length @ 2.. = x.length(axis) {
                let half = length / 2;
                let pairs = x.narrow(axis, 0, half) * x.narrow(axis, half, half);
                x = Tensor::cat(&[pairs, x.narrow(axis, 2 * half, length % 2)], axis);
            }
        }
        x.reshape(plan.shape)
    }

    /// Running totals along `axis`. Bytes and truth values are summed as i64.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Int) -> Tensor {
        let axis = self.axis("accumulate", axis);
        let totals = self
            .backend()
            .cumsum(&self.detach().numbers().with_an_axis().array, axis);
        Operation::new("cumsum", self.sibling(totals).reshape(self.shape()))
            .rule(self, move |grad| grad.flip(axis).cumsum(axis).flip(axis))
            .finish()
    }

    /// The values of a reduction, with no history.
    fn reduce(&self, op: Reduction, plan: &Plan) -> Tensor {
        let mut array = self.detach().numbers().array;
        // Long axes go first, so that the arrays in between are small.
        let mut axes = plan.axes.clone();
        axes.sort_by_key(|&axis| self.shape()[axis]);
        for &axis in axes.iter().rev() {
            array = self.backend().reduce(op, &array, axis);
        }
        self.sibling(array).reshape(&plan.shape)
    }

    fn all_axes(&self) -> Vec<usize> {
        (0..self.dims()).collect()
    }

    #[track_caller]
    fn plan(&self, action: &str, axes: impl Axes) -> Plan {
        let (axes, keep) = axes.into_parts();
        let mut axes = self.axes(action, axes);
        axes.retain(|&axis| axis < self.dims());
        let (mut kept, mut shape, mut count) = (Vec::new(), Vec::new(), 1);
        for (axis, &size) in self.shape().iter().enumerate() {
            if axes.contains(&axis) {
                count *= size;
                kept.push(1);
                shape.extend(keep.then_some(1));
            } else {
                kept.push(size);
                shape.push(size);
            }
        }
        Plan {
            axes,
            kept,
            shape,
            count,
        }
    }

    #[track_caller]
    fn float_plan(&self, action: &str, axes: impl Axes) -> Plan {
        let dtype = self.dtype();
        assert!(
            dtype.is_float(),
            "cannot {action} a tensor of {dtype}: convert it with `to_dtype`"
        );
        self.plan(action, axes)
    }

    #[track_caller]
    fn nonempty_plan(&self, action: &str, axes: impl Axes) -> Plan {
        let plan = self.plan(action, axes);
        let (shape, axes) = (self.shape(), &plan.axes);
        assert!(
            plan.count > 0,
            "cannot {action} {shape:?} along {axes:?}: there are no elements"
        );
        plan
    }
}
