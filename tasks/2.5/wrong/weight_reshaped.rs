//! Mistake: reshapes the weight where it should transpose it
//! Message: A reshape does not do that

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        let weight = self.weight.value();
        let flipped = weight.reshape([weight.shape()[1], weight.shape()[0]]);
        input.matmul(&flipped) + self.bias.value()
    }
}
