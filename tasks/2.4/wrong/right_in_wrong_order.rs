//! Mistake: gives the transpose of the gradient
//! Message: order of the factors matters

fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    grad.transpose(-2, -1).matmul(left)
}
