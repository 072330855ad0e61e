//! Mistake: takes the log of a chance that has rounded to 0
//! Message: must not take the log of a softmax

fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    softmax(scores, axis).log()
}
