//! Mistake: exponentiates the scores as they are
//! Message: shifted by its own maximum

fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    scores - scores.exp().sum(keepdim(axis)).log()
}
