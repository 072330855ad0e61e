//! Mistake: normalises the attention's output
//! Message: `norm1` comes before

impl GptBlock {
    fn forward(&self, x: &Tensor) -> Tensor {
        self.feed_forward(&(x + self.norm1.forward(&self.attention.forward(x))))
    }
}
