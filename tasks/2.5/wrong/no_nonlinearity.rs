//! Mistake: applies no relu
//! Message: with relu after the first and the second

impl TensorNetwork {
    pub fn forward(&self, positions: &Tensor) -> Tensor {
        self.layers
            .iter()
            .fold(positions.clone(), |x, layer| layer.forward(&x))
    }
}
