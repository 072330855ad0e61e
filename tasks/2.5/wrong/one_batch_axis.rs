//! Mistake: works only for an input of two axes
//! Message: no leading axes or several

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        let weight = self.weight.value();
        weight.matmul(&input.transpose(0, 1)).transpose(0, 1) + self.bias.value()
    }
}
