//! Mistake: gives each tie the whole gradient
//! Message: they must share it

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    grad * input.eq(best)
}
