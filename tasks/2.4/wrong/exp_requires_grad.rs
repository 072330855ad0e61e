//! Mistake: calls `requires_grad` in order to stay on the graph.
//! Message: begins a new history

fn exp_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    (grad * output).requires_grad()
}
