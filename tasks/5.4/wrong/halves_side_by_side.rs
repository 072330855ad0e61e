//! Mistake: gives both halves the block's input
//! Message: given the sum

impl GptBlock {
    fn forward(&self, x: &Tensor) -> Tensor {
        self.feed_forward(x) + self.attention.forward(&self.norm1.forward(x))
    }
}
