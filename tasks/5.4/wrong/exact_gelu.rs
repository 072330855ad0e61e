//! Mistake: uses the exact GELU
//! Message: nor `gelu`

impl GptBlock {
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm2.forward(x)).gelu();
        x + self.down.forward(&hidden)
    }
}
