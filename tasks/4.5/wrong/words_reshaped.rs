//! Mistake: reshapes where it should transpose
//! Message: mixes up the words

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self
            .embed(ids)
            .reshape([ids.shape()[0] as isize, -1, ids.shape()[1] as isize]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(conv.forward(&words).relu().amax(2));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&self.dropout.forward(&scores))
    }
}
