//! Mistake: applies the same order again
//! Message: inverse of `order`

fn permute_backward(grad: &Tensor, order: &[usize]) -> Tensor {
    grad.permute(order)
}
