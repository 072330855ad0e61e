//! Mistake: makes a new dropout, which is always training
//! Message: use `self.dropout`

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&Dropout::new(0.25).forward(&scores))
    }
}
