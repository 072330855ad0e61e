//! Mistake: adds no positions
//! Message: no positions

impl Gpt {
    pub fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        self.token.forward(ids)
    }
}
