//! The backward rule of broadcasting, which the backward pass applies for every operation.

use super::Tensor;

/// The gradient for a tensor of `shape`, given the gradient `grad` of what it was broadcast to.
///
/// Each element of the result is the sum of `grad` over all the places where that element was
/// repeated, which is 0 if its axis was stretched to size 0. `shape` broadcasts to the shape of
/// `grad`, and may equal it. The result has exactly `shape`.
///
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
///
/// ```
/// # use matchstick::{prelude::*, tensor::unbroadcast};
/// let grad = Tensor::new([[1., 2., 3.], [4., 5., 6.]]);
/// assert_eq!(unbroadcast(&grad, &[2, 1]).to_vec::<f32>(), [6., 15.]);
/// ```
pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    // New axes come first.
    let added = super::toolbox::extra_axes(grad, shape);
    let repeated: Vec<usize> = (0..grad.dims())
        .filter(|&axis| axis < added || shape[axis - added] != grad.shape()[axis])
        .collect();
    grad.sum(super::keepdim(repeated)).reshape(shape)
}
