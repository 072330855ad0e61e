//! Mistake: computes under no_grad
//! Message: log_backward leaves the graph

fn log_backward(grad: &Tensor, input: &Tensor) -> Tensor {
    crate::tensor::no_grad(|| input.reciprocal()) * grad
}
