//! Mistake: runs the model on all the text, and drops the last logits
//! Message: only a target

impl Gpt {
    pub fn loss(&self, text: &Tensor) -> Tensor {
        let logits = self.forward(text).slice(1, 0, -1, 1);
        let next = text.slice(1, 1, usize::MAX, 1).reshape(-1);
        let rows = logits.reshape([next.size(), self.config.vocabulary]);
        cross_entropy(&rows, &next)
    }
}
