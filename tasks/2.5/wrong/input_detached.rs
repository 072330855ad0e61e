//! Mistake: stops the gradient at the input of the layer
//! Message: cut from the graph

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        let weight = self.weight.value();
        input.detach().matmul(&weight.permute([1, 0])) + self.bias.value()
    }
}
