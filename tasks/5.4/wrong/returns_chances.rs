//! Mistake: ends with a softmax
//! Message: no softmax

impl Gpt {
    fn logits(&self, ids: &Tensor) -> Tensor {
        let mut x = self.embed(ids, 0);
        for block in &self.blocks {
            x = block.forward(&x);
        }
        self.head.forward(&self.norm.forward(&x)).softmax(-1)
    }
}
