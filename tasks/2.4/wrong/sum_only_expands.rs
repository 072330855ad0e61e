//! Mistake: expands without putting the axes back
//! Message: put back in their own places

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    grad.expand(input_shape)
}
