//! Mistake: uses `norm1` in both halves
//! Message: `norm1` belongs to the attention

impl GptBlock {
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm1.forward(x)).gelu_tanh();
        x + self.down.forward(&hidden)
    }
}
