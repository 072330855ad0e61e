//! Written by a model from the book alone, with no sight of the reference.

impl GptBlock {
    fn feed_forward(&self, x: &Tensor) -> Tensor {
        x + self
            .down
            .forward(&self.up.forward(&self.norm2.forward(x)).gelu_tanh())
    }
}

impl Gpt {
    fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        let positions = self
            .position
            .weight
            .value()
            .narrow(0, first, ids.shape()[1]);
        self.token.forward(ids) + positions
    }

    fn loss(&self, text: &Tensor) -> Tensor {
        let n = text.shape()[1] - 1;
        let logits = self.forward(&text.narrow(1, 0, n));
        let targets = text.narrow(1, 1, n).reshape(-1);
        cross_entropy(
            &logits.reshape([-1, self.config.vocabulary as isize]),
            &targets,
        )
    }
}
