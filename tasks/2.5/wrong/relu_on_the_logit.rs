//! Mistake: applies relu after all three layers
//! Message: relu after the last layer

impl TensorNetwork {
    pub fn forward(&self, positions: &Tensor) -> Tensor {
        self.layers
            .iter()
            .fold(positions.clone(), |x, layer| layer.forward(&x).relu())
    }
}
