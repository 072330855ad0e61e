//! Mistake: builds the dropout but skips it
//! Message: `dropout` is skipped or misplaced

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&scores)
    }
}
