//! Mistake: sums the gradient down to the shape of the other factor
//! Message: leave the summing to the backward pass

fn mul_backward(grad: &Tensor, other_factor: &Tensor) -> Tensor {
    crate::tensor::unbroadcast(&(grad * other_factor), other_factor.shape())
}
