//! Mistake: gives every block the embedding
//! Message: does not use blocks.0

impl Gpt {
    fn logits(&self, ids: &Tensor) -> Tensor {
        let mut x = self.embed(ids, 0);
        for block in &self.blocks {
            x = block.forward(&self.embed(ids, 0));
        }
        self.head.forward(&self.norm.forward(&x))
    }
}
