//! Mistake: takes the mean itself
//! Message: one loss for each example

fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    -logits
        .log_softmax(1)
        .gather(1, &labels.unsqueeze(1))
        .mean_all()
}
