//! Mistake: takes a small output for 0
//! Message: a small number is not 0

fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad * output.gt(1e-8)
}
