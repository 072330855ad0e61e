//! Mistake: takes the output for the input
//! Message: exp has already been applied

fn exp_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad * output.exp()
}
