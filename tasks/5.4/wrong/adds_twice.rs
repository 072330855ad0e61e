//! Mistake: adds a residual around `feed_forward` too
//! Message: does its own adding

impl GptBlock {
    fn forward(&self, x: &Tensor) -> Tensor {
        let x = x + self.attention.forward(&self.norm1.forward(x));
        &x + self.feed_forward(&x)
    }
}
