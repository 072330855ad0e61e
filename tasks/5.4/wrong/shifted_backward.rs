//! Mistake: asks each position for the token before it
//! Message: token t + 1

impl Gpt {
    pub fn loss(&self, text: &Tensor) -> Tensor {
        let logits = self.forward(&text.slice(1, 1, usize::MAX, 1));
        cross_entropy(&logits.transpose(1, 2), &text.slice(1, 0, -1, 1))
    }
}
