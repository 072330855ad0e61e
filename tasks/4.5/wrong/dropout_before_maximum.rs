//! Mistake: drops places, which the maximum makes up for
//! Message: as 0 or doubled

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(self.dropout.forward(&conv.forward(&words).relu()).amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&scores)
    }
}
