//! Mistake: adds the maximum to the log of the sum
//! Message: adding the maximum back

fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    let top = scores.detach().amax(keepdim(axis));
    scores - ((scores - &top).exp().sum(keepdim(axis)).log() + top)
}
