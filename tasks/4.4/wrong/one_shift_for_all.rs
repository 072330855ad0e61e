//! Mistake: shifts by the maximum of the whole tensor
//! Message: each lane needs its own maximum

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    let weights = (scores - scores.detach().reshape(-1).amax(0)).exp();
    &weights / weights.sum(keepdim(axis))
}
