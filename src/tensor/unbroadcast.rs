//! The backward rule of broadcasting, which the backward pass applies for every operation.

use super::{Tensor, keepdim};

/// The gradient for a tensor of `shape`, given the gradient `grad` of what it was broadcast to.
///
/// Each element of the result is the sum of `grad` over all the places where that element was
/// repeated. `shape` broadcasts to the shape of `grad`, and may equal it. The result has exactly
/// `shape`, and is made by tensor operations, so it is tracked if `grad` is.
///
/// ```
/// # use matchstick::{prelude::*, tensor::unbroadcast};
/// let grad = Tensor::new([[1., 2., 3.], [4., 5., 6.]]);
/// assert_eq!(unbroadcast(&grad, &[2, 1]).to_vec::<f32>(), [6., 15.]);
/// ```
pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let added = grad.dims() - shape.len();
    let repeated: Vec<usize> = (0..grad.dims())
        .filter(|&axis| axis < added || shape[axis - added] != grad.shape()[axis])
        .collect();
    grad.sum(keepdim(repeated)).reshape(shape)
}
