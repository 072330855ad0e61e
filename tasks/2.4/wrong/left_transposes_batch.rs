//! Mistake: exchanges the first two axes
//! Message: matmul_backward_left: in a batch

fn matmul_backward_left(grad: &Tensor, right: &Tensor) -> Tensor {
    grad.matmul(&right.transpose(0, 1))
}
