//! Mistake: looks the positions up by the tokens' ids
//! Message: whichever token is there

impl Gpt {
    pub fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        self.token.forward(ids) + self.position.forward(ids)
    }
}
