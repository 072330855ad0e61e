//! Mistake: takes the log of the softmax
//! Message: Use `log_softmax`

fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    -logits
        .softmax(1)
        .gather(1, &labels.unsqueeze(1))
        .squeeze(1)
        .log()
}
