//! Written by a model from the book alone, with no sight of the reference.

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = input.eq(best).to_dtype(grad.dtype());
    grad * &winners / winners.sum(keepdim(axes))
}

fn softmax(scores: &Tensor, axis: usize) -> Tensor {
    let e = (scores - scores.amax(keepdim(axis))).exp();
    &e / e.sum(keepdim(axis))
}

fn log_softmax(scores: &Tensor, axis: usize) -> Tensor {
    let shifted = scores - scores.amax(keepdim(axis));
    &shifted - shifted.exp().sum(keepdim(axis)).log()
}

impl Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        let keep = input.rand_like().ge(self.rate);
        input * keep / (1.0 - self.rate)
    }
}
