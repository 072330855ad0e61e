//! Mistake: returns the log of the chance
//! Message: minus sign is missing

fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    logits
        .log_softmax(1)
        .gather(1, &labels.unsqueeze(1))
        .squeeze(1)
}
