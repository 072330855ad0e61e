//! Mistake: broadcasts and sums in place of a matrix product.
//! Message: `matmul` sums as it goes

fn matmul_backward_left(grad: &Tensor, right: &Tensor) -> Tensor {
    (grad.unsqueeze(-2) * right.unsqueeze(-3)).sum(-1)
}
