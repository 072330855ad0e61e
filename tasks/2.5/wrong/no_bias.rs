//! Mistake: leaves out the bias
//! Message: bias is left out

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        let weight = self.weight.value();
        input.matmul(&weight.permute([1, 0]))
    }
}
