//! Mistake: treats the other factor as a constant
//! Message: mul_backward leaves the graph

fn mul_backward(grad: &Tensor, other_factor: &Tensor) -> Tensor {
    grad * other_factor.detach()
}
