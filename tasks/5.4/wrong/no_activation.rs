//! Mistake: leaves out the activation
//! Message: `gelu_tanh`

impl GptBlock {
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm2.forward(x));
        x + self.down.forward(&hidden)
    }
}
