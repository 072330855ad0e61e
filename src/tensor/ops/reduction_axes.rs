//! What all reductions share: checking their axes, and running the kernel along each.

use crate::tensor::{Axes, Tensor, unrecorded};
use crate::tensor_data::Dims;
use crate::tensor_ops::{Device, Fusion, Reduction};

/// Which axes a reduction combines, and the shapes that follow.
pub(in crate::tensor) struct Plan {
    pub axes: Vec<usize>,
    /// The input's shape, with 1 on each combined axis.
    pub kept: Vec<usize>,
    /// The result's shape.
    pub shape: Vec<usize>,
    /// How many elements go into each result.
    pub count: usize,
}

impl Tensor {
    /// The values of a reduction, with no history.
    #[track_caller]
    pub(in crate::tensor) fn reduce(&self, op: Reduction, plan: &Plan) -> Tensor {
        let mut array = self.detach().numbers().array;
        let mut axes = plan.axes.clone();
        axes.sort();
        // Neighbours that storage holds as one axis are reduced as one.
        for pair in axes
            .clone()
            .windows(2)
            .filter(|pair| pair[0] + 1 == pair[1])
        {
            let mut shape = Dims::from_slice(array.shape());
            (shape[pair[0]], shape[pair[1]]) = (1, shape[pair[0]] * shape[pair[1]]);
            if let Ok(Some(layout)) = array.layout().view(&shape) {
                array = array.viewed(layout);
                axes.retain(|&axis| axis != pair[0]);
            }
        }
        // Long axes go first, so that the arrays in between are small.
        axes.sort_by_key(|&axis| array.shape()[axis]);
        for &axis in axes.iter().rev() {
            let mut shape = Dims::from_slice(array.shape());
            shape[axis] = 1;
            let backend = self.backend_for("reduce", &shape, array.dtype());
            array = backend.reduce(op, &array, axis);
        }
        self.sibling(array).reshape(&plan.shape)
    }

    /// Likewise by a fused kernel, with the axes kept. `None` if it declines, or gives NaN.
    #[track_caller]
    pub(in crate::tensor) fn fused_reduction(
        &self,
        plan: &Plan,
        along: impl Fn(usize) -> Fusion,
    ) -> Option<Tensor> {
        let (rows, axis) = match plan.axes[..] {
            _ if self.device != Device::Cpu => return None,
            [axis] => (self.detach(), axis),
            _ => (self.detach().rows_of(plan), 1),
        };
        let [result] = unrecorded(along(axis), &[&rows])?;
        let is_sound = !result.dtype().is_float() || !result.sum(..).item().is_nan();
        is_sound.then(|| result.reshape(&plan.kept))
    }

    /// A matrix, with a row for each result of `plan`.
    #[track_caller]
    pub(super) fn rows_of(&self, plan: &Plan) -> Tensor {
        let mut order = self.all_axes();
        order.sort_by_key(|axis| plan.axes.contains(axis));
        self.permute(order)
            .reshape([plan.shape.iter().product(), plan.count])
    }

    pub(in crate::tensor) fn all_axes(&self) -> Vec<usize> {
        (0..self.dims()).collect()
    }

    #[track_caller]
    pub(in crate::tensor) fn plan<A: Axes>(&self, action: &str, axes: A) -> Plan {
        let (axes, keep) = axes.into_parts();
        let mut axes = match A::IS_ALL {
            true => self.all_axes(),
            false => self.axes(action, axes),
        };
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
    pub(in crate::tensor) fn float_plan(&self, action: &str, axes: impl Axes) -> Plan {
        let dtype = self.dtype();
        assert!(
            dtype.is_float(),
            "cannot {action} a tensor of {dtype}: convert it with `to_dtype`"
        );
        self.plan(action, axes)
    }

    #[track_caller]
    pub(in crate::tensor) fn nonempty_plan(&self, action: &str, axes: impl Axes) -> Plan {
        let plan = self.plan(action, axes);
        let (shape, axes) = (self.shape(), &plan.axes);
        assert!(
            plan.count > 0,
            "cannot {action} {shape:?} along {axes:?}: there are no elements"
        );
        plan
    }
}
