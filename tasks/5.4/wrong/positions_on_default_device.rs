//! Mistake: makes the positions' numbers on the default device
//! Message: `to_device`

impl Gpt {
    pub fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        let places = Tensor::arange(first as i64..(first + ids.shape()[1]) as i64);
        self.token.forward(ids) + self.position.forward(&places)
    }
}
