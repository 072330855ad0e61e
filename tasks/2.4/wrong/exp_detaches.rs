//! Mistake: treats the output as a constant
//! Message: exp_backward leaves the graph

fn exp_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    output.detach() * grad
}
