//! Mistake: lets the gradient through where the output is 0, which is everywhere
//! Message: where the output is above 0

fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad * output.ge(0.0)
}
