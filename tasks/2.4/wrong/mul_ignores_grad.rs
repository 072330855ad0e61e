//! Mistake: returns the slope alone
//! Message: incoming gradient is ignored

fn mul_backward(grad: &Tensor, other_factor: &Tensor) -> Tensor {
    other_factor.expand(grad.shape())
}
