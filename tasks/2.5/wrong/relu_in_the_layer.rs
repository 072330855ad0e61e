//! Mistake: applies relu inside the layer
//! Message: applies no relu

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        let weight = self.weight.value();
        (input.matmul(&weight.permute([1, 0])) + self.bias.value()).relu()
    }
}
