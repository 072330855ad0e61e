//! Mistake: pools by the mean
//! Message: not its mean

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().mean(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&self.dropout.forward(&scores))
    }
}
