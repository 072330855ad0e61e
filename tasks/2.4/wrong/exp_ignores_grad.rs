//! Mistake: returns the slope alone
//! Message: incoming gradient is ignored

fn exp_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    output.clone()
}
