//! The matrix product.

use super::arguments::to_shape;
use super::operand::promote;
use super::{Operation, Tensor};
use crate::tensor_data::shape_broadcast;

impl Tensor {
    /// The matrix product along the last two axes. Any axes before those are a batch, and broadcast.
    ///
    /// A vector counts as one row on the left and as one column on the right, and that axis is left
    /// out of the result.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::ones([5, 2, 3]).matmul(&Tensor::ones([3, 4])).shape(), [5, 2, 4]);
    /// ```
    #[track_caller]
    pub fn matmul(&self, other: &Tensor) -> Tensor {
        let (a, b) = (self.shape(), other.shape());
        assert!(
            !a.is_empty() && !b.is_empty(),
            "cannot multiply {a:?} by {b:?}: each needs an axis"
        );
        let (left, right) = promote("multiply", self, other);
        let left = if a.len() == 1 {
            left.unsqueeze(0)
        } else {
            left
        };
        let right = if b.len() == 1 {
            right.unsqueeze(1)
        } else {
            right
        };
        let (left_batch, &[m, k]) = left.shape().split_last_chunk().expect("it has two axes");
        let (right_batch, &[inner, n]) = right.shape().split_last_chunk().expect("it has two axes");
        assert!(
            k == inner,
            "cannot multiply {a:?} by {b:?}: the inner sizes {k} and {inner} differ"
        );
        let Ok(batch) = shape_broadcast(left_batch, right_batch) else {
            panic!("cannot multiply {a:?} by {b:?}: the batch axes do not broadcast");
        };
        let shape = to_shape("multiply matrices into", [&batch[..], &[m, n]].concat());

        let x = left
            .detach()
            .numbers()
            .expand([&batch[..], &[m, k]].concat());
        let y = right
            .detach()
            .numbers()
            .expand([&batch[..], &[k, n]].concat());
        let backend = self.backend_for("multiply", &shape, x.dtype());
        let value = self
            .sibling(backend.matmul(&x.array, &y.array))
            .to_dtype(left.dtype());
        let (x, y) = (left.clone(), right.clone());
        let product = Operation::new("matmul", value)
            .rule(&left, move |grad| matmul_backward_left(grad, &y))
            .rule(&right, move |grad| matmul_backward_right(grad, &x))
            .finish();
        let product = if a.len() == 1 {
            product.squeeze(-2)
        } else {
            product
        };
        if b.len() == 1 {
            product.squeeze(-1)
        } else {
            product
        }
    }
}

/// The gradient for `left`, given that for `left.matmul(right)`.
///
/// `grad` is `[batch.., m, n]` and `right` is `[.., k, n]`: each has at least two axes. The result
/// is `[batch.., m, k]`. The batch axes of `right` broadcast to those of `grad`, and may be fewer.
/// If those of `left` were stretched, the backward pass undoes it.
///
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
/// There may be too little memory to hold all m × k × n products at once.
fn matmul_backward_left(grad: &Tensor, right: &Tensor) -> Tensor {
    grad.matmul(&right.transpose(-2, -1))
}

/// The gradient for `right`, given that for `left.matmul(right)`.
///
/// `grad` is `[batch.., m, n]` and `left` is `[.., m, k]`, whose batch axes broadcast to those of
/// `grad`, and may be fewer. The result is `[batch.., k, n]`.
///
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
/// There may be too little memory to hold all m × k × n products at once.
fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    left.transpose(-2, -1).matmul(grad)
}
