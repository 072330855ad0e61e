//! Mistake: finds the last two axes of one tensor from the rank of the other
//! Message: `left` may have fewer axes

fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    let last = grad.dims() - 1;
    left.transpose(last - 1, last).matmul(grad)
}
