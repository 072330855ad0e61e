//! Mistake: stacks the scores on a last axis, and flattens
//! Message: scores are interleaved

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().amax(2));
        }
        let scores = Flatten.forward(&Tensor::stack(&parts, 2));
        self.output.forward(&self.dropout.forward(&scores))
    }
}
