//! Mistake: returns [n] logits
//! Message: must stay a column

impl TensorNetwork {
    pub fn forward(&self, positions: &Tensor) -> Tensor {
        let hidden = self.layers[0].forward(positions).relu();
        let hidden = self.layers[1].forward(&hidden).relu();
        self.layers[2].forward(&hidden).squeeze(1)
    }
}
