//! Mistake: adds a residual around each block
//! Message: just what the one before it returned

impl Gpt {
    fn logits(&self, ids: &Tensor) -> Tensor {
        let mut x = self.embed(ids, 0);
        for block in &self.blocks {
            x = &x + block.forward(&x);
        }
        self.head.forward(&self.norm.forward(&x))
    }
}
