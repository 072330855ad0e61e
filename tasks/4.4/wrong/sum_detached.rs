//! Mistake: treats the sum as a constant
//! Message: flows through the sum too

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    let weights = (scores - scores.detach().amax(keepdim(axis))).exp();
    &weights / weights.detach().sum(keepdim(axis))
}
