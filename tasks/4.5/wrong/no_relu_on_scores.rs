//! Mistake: leaves out relu
//! Message: convolutions are not followed by relu

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&self.dropout.forward(&scores))
    }
}
