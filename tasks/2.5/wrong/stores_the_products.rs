//! Mistake: broadcasts and sums in place of a matrix product.
//! Message: `matmul` sums as it goes

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        (input.unsqueeze(-2) * self.weight.value()).sum(-1) + self.bias.value()
    }
}
