//! Makes the softmax from its logarithm, lets the gradient pass through the shift, and selects by masks.

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let marks = input.eq(best);
    marks.if_else(grad / marks.sum(keepdim(axes)), 0.0)
}

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    log_softmax(scores, axis).exp()
}

fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    let below = scores - scores.amax(axis).unsqueeze(axis);
    let total = below.exp().sum(axis).unsqueeze(axis);
    below - total.log()
}

fn example_losses(logits: &Tensor, labels: &Tensor) -> Tensor {
    let classes = Tensor::arange(0..logits.shape()[1] as i64).to_device(logits.device());
    let labelled = classes.eq(labels.unsqueeze(1));
    labelled.if_else(-logits.log_softmax(1), 0.0).sum(1)
}

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        input * input.rand_like().lt(1.0 - self.rate) / (1.0 - self.rate)
    }
}
