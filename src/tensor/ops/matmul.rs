//! The matrix product.

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::operand::promote;
use crate::tensor::{Operation, Tensor};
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
        let _name = profile::operation("matmul");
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

        // A factor that the batch shares would have a gradient for each item, all held at once.
        let product = if wastes(&right, &left, &shape) {
            with_batch_in_rows(&left, &right, &shape).contiguous()
        } else if wastes(&left, &right, &shape) {
            let [left, right] = [left, right].map(|x| x.transpose(-2, -1));
            let turned = with_batch_in_rows(&right, &left, &[&batch[..], &[n, m]].concat());
            turned.transpose(-2, -1).contiguous()
        } else {
            let x = left
                .detach()
                .numbers()
                .expand([&batch[..], &[m, k]].concat());
            let y = right
                .detach()
                .numbers()
                .expand([&batch[..], &[k, n]].concat());
            let backend = self.backend_for("multiply", &shape, x.dtype());
            let value = self.sibling(backend.matmul(&x.array, &y.array));
            let (x, y) = (left.clone(), right.clone());
            Operation::new("matmul", value.to_dtype(left.dtype()))
                .rule(&left, move |grad| matmul_backward_left(grad, &y))
                .rule(&right, move |grad| matmul_backward_right(grad, &x))
                .finish()
        };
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

/// Whether a copy of `shared` for each item of the batch would be large, and more than the other
/// factor and the product, of `shape`, take together.
fn wastes(shared: &Tensor, other: &Tensor, shape: &[usize]) -> bool {
    const LARGE: usize = 1 << 16;
    let sizes = shape[..shape.len() - 2]
        .iter()
        .chain(&shared.shape()[shared.dims() - 2..]);
    let copies = sizes.fold(1_usize, |product, &size| product.saturating_mul(size));
    let needed = other.size().saturating_add(shape.iter().product());
    copies > shared.size().max(needed).max(LARGE)
}

/// The product, of `shape`, with the batch axes that share `right` joined to the rows of `left`.
#[track_caller]
fn with_batch_in_rows(left: &Tensor, right: &Tensor, shape: &[usize]) -> Tensor {
    let rows = shape.len() - 2;
    let [left, right] =
        [left, right].map(|x| x.reshape([&vec![1; shape.len() - x.dims()], x.shape()].concat()));
    let (shared, own): (Vec<_>, Vec<_>) = (0..rows).partition(|&axis| right.length(axis) == 1);
    let order = [&own[..], &shared, &[rows, rows + 1]].concat();
    let joined = |x: &Tensor| {
        let x = x.permute(&order);
        let (batch, rest) = x.shape().split_at(own.len());
        let (&columns, rest) = rest.split_last().expect("it has two axes");
        x.reshape([batch, &[rest.iter().product(), columns]].concat())
    };
    let product = joined(&left).matmul(&joined(&right));
    let mut back: Vec<usize> = (0..shape.len()).collect();
    back.sort_by_key(|&place| order[place]);
    product
        .reshape(order.iter().map(|&axis| shape[axis]).collect::<Vec<_>>())
        .permute(back)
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
