//! Mistake: guards the division with a small number
//! Message: no epsilon

fn log_backward(grad: &Tensor, input: &Tensor) -> Tensor {
    grad / (input + 1e-12)
}
