//! Mistake: drops the logits
//! Message: `dropout` is skipped or misplaced

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.dropout.forward(&self.output.forward(&scores))
    }
}
