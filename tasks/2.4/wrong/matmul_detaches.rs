//! Mistake: treats the left factor as a constant
//! Message: a rule of matmul leaves the graph

fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    left.detach().transpose(-2, -1).matmul(grad)
}
