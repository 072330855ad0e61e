//! Mistake: ends with a sigmoid
//! Message: before any sigmoid

impl TensorNetwork {
    pub fn forward(&self, positions: &Tensor) -> Tensor {
        let hidden = self.layers[0].forward(positions).relu();
        let hidden = self.layers[1].forward(&hidden).relu();
        self.layers[2].forward(&hidden).sigmoid()
    }
}
