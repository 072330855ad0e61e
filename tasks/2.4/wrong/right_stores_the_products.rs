//! Mistake: broadcasts and sums in place of a matrix product.
//! Message: `matmul` sums as it goes

fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    (left.unsqueeze(-1) * grad.unsqueeze(-2)).sum(-3)
}
