//! Mistake: cuts the residual path from the graph
//! Message: leaves the graph

impl GptBlock {
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm2.forward(x)).gelu_tanh();
        x.detach() + self.down.forward(&hidden)
    }
}
