//! Mistake: exponentiates the scores as they are
//! Message: shifted by their maximum

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    let weights = scores.exp();
    &weights / weights.sum(keepdim(axis))
}
