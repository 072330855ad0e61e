//! Mistake: ignores `axis`
//! Message: may be any axis

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    let weights = (scores - scores.detach().amax(keepdim(-1))).exp();
    &weights / weights.sum(keepdim(-1))
}
