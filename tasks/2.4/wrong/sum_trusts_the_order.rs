//! Mistake: puts axes back in the order given
//! Message: may come in any order

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut restored = grad.clone();
    if grad.dims() < input_shape.len() {
        for &axis in axes {
            restored = restored.unsqueeze(axis);
        }
    }
    restored.expand(input_shape)
}
