//! Looks the positions up by number, and takes the loss from a log-softmax.

impl Gpt {
    pub fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        let end = first + ids.shape()[1];
        let places = Tensor::arange(first as i64..end as i64).to_device(ids.device());
        self.position.forward(&places) + self.token.forward(ids)
    }
}

impl Gpt {
    fn logits(&self, ids: &Tensor) -> Tensor {
        let last = self
            .blocks
            .iter()
            .fold(self.embed(ids, 0), |x, block| block.forward(&x));
        self.norm
            .forward(&last)
            .matmul(&self.head.weight.value().transpose(0, 1))
    }
}

impl Gpt {
    pub fn loss(&self, text: &Tensor) -> Tensor {
        let count = text.shape()[1] - 1;
        let logs = self.logits(&text.narrow(1, 0, count)).log_softmax(2);
        -logs
            .gather(2, &text.narrow(1, 1, count).unsqueeze(2))
            .mean_all()
    }
}
