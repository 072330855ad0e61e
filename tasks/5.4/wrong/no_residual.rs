//! Mistake: returns the branch alone
//! Message: added to `x` itself

impl GptBlock {
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm2.forward(x)).gelu_tanh();
        self.down.forward(&hidden)
    }
}
