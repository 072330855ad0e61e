//! Mistake: runs the same convolution each time
//! Message: the others are skipped

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for _ in 0..3 {
            parts.push(self.convs[0].forward(&words).relu().amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&self.dropout.forward(&scores))
    }
}
