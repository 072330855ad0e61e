//! Mistake: centres the scores
//! Message: only the maximum is a safe shift

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    let weights = (scores - scores.detach().mean(keepdim(axis))).exp();
    &weights / weights.sum(keepdim(axis))
}
