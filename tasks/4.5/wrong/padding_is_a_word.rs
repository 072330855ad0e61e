//! Mistake: goes to the embedding directly
//! Message: padding is looked up like a word

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embedding.forward(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&self.dropout.forward(&scores))
    }
}
