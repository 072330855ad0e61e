//! Mistake: builds the 1 of 1 / x as a new f32 tensor
//! Message: right in f32 but not in f64

fn log_backward(grad: &Tensor, input: &Tensor) -> Tensor {
    grad * (Tensor::ones(input.shape()) / input)
}
