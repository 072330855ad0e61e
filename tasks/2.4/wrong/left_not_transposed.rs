//! Mistake: multiplies by the right factor as it is
//! Message: [m, n] and [k, n] must make

fn matmul_backward_left(grad: &Tensor, right: &Tensor) -> Tensor {
    grad.matmul(right)
}
