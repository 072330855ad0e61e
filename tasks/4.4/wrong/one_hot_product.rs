//! Mistake: multiplies by a mask of the labels
//! Message: 0 × −∞

fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    let classes = Tensor::arange(0..logits.shape()[1] as i64).to_device(logits.device());
    let labelled = classes.eq(labels.unsqueeze(1));
    -(logits.log_softmax(1) * labelled).sum(1)
}
