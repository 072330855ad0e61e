//! Mistake: leaves out the last norm
//! Message: does not use norm.weight

impl Gpt {
    fn logits(&self, ids: &Tensor) -> Tensor {
        let mut x = self.embed(ids, 0);
        for block in &self.blocks {
            x = block.forward(&x);
        }
        self.head.forward(&x)
    }
}
