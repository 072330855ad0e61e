//! Mistake: leaves an axis of size 1
//! Message: not [examples, 1]

fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    -logits.log_softmax(1).gather(1, &labels.unsqueeze(1))
}
