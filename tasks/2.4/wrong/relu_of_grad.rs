//! Mistake: applies relu to the gradient
//! Message: of either sign

fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad.relu() * output.gt(0.0)
}
