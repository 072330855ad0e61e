//! Mistake: gives every class the same chance
//! Message: the result is uniform

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    scores * 0.0 + 1.0 / scores.shape()[axis] as f64
}
