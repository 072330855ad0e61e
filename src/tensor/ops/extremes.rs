//! The largest and smallest elements along axes.

use super::reduction_axes::Plan;
use crate::profile;
use crate::tensor::{Axes, Int, Operation, Tensor, keepdim};
use crate::tensor_ops::{DType, Reduction};

impl Tensor {
    /// The maximum along `axes`, or NaN if there is one. Ties share the gradient equally.
    #[track_caller]
    pub fn amax(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("amax");
        self.extreme(
            Reduction::Max,
            "amax",
            self.nonempty_plan("take the maximum of", axes),
        )
    }

    /// The minimum along `axes`, or NaN if there is one. Ties share the gradient equally.
    #[track_caller]
    pub fn amin(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("amin");
        self.extreme(
            Reduction::Min,
            "amin",
            self.nonempty_plan("take the minimum of", axes),
        )
    }

    #[track_caller]
    fn extreme(&self, op: Reduction, name: &'static str, plan: Plan) -> Tensor {
        let x = self.detach();
        Operation::new(name, self.reduce(op, &plan).to_dtype(self.dtype()))
            .rule_with_output(self, move |grad, best| {
                let [grad, best] = [grad, best].map(|x| x.reshape(&plan.kept));
                extreme_backward(&grad, &x, &best, &plan.axes)
            })
            .finish()
    }

    /// The position along `axis` of the maximum, as i64. The first NaN wins, and else the first tie.
    #[track_caller]
    pub fn argmax(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("argmax");
        let plan = self.nonempty_plan("find the maximum of", axis.to_isize());
        let x = self.detach().numbers().with_an_axis();
        let backend = self.backend_for("find the maximum of", &plan.shape, DType::I64);
        let axis = plan.axes.first().copied().unwrap_or(0);
        self.sibling(backend.argmax(&x.array, axis))
            .reshape(plan.shape)
    }
}

/// The gradient for `input`, given that for `best`, its maximum (or minimum) along `axes`.
///
/// `grad` and `best` have the shape of `input`, but with size 1 on each of `axes`. Elements that tie
/// for the best share its gradient equally, and all others get 0, even one that is nearly as good.
/// Infinities can tie. The result has the shape of `input`, and is left open where `best` is NaN
/// or `grad` is not finite.
///
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = input.eq(best).to_dtype(grad.dtype());
    grad / winners.sum(keepdim(axes)) * winners
}
