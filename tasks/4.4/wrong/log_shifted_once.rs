//! Mistake: shifts inside the sum only
//! Message: they must be in both

fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    let shifted = scores - scores.detach().amax(keepdim(axis));
    scores - shifted.exp().sum(keepdim(axis)).log()
}
