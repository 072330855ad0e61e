//! Mistake: always begins at position 0
//! Message: begin at `first`

impl Gpt {
    pub fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        let table = self.position.weight.value();
        self.token.forward(ids) + table.narrow(0, 0, ids.shape()[1])
    }
}
