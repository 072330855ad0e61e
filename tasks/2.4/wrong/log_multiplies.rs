//! Mistake: multiplies by the input
//! Message: slope of log at x is 1 / x

fn log_backward(grad: &Tensor, input: &Tensor) -> Tensor {
    grad * input
}
