//! Mistake: puts axes back even after keepdim
//! Message: still there in `grad`

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut sorted = axes.to_vec();
    sorted.sort();
    let restored = sorted
        .iter()
        .fold(grad.clone(), |g, &axis| g.unsqueeze(axis));
    restored.expand(input_shape)
}
