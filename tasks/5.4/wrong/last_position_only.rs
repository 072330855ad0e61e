//! Mistake: judges only the last prediction
//! Message: not only the last

impl Gpt {
    pub fn loss(&self, text: &Tensor) -> Tensor {
        let logits = self.forward(&text.slice(1, 0, -1, 1));
        cross_entropy(&logits.select(1, -1), &text.select(1, -1))
    }
}
