//! Mistake: adds the branch to the normalised input
//! Message: only the branch is normalised

impl GptBlock {
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm2.forward(x)).gelu_tanh();
        self.norm2.forward(x) + self.down.forward(&hidden)
    }
}
