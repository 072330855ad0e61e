//! Mistake: always adds the input itself
//! Message: whenever there is a `downsample`

impl Layer for ResidualBlock {
    fn forward(&self, input: &Tensor) -> Tensor {
        let half = self.bn1.forward(&self.conv1.forward(input)).relu();
        let long = self.bn2.forward(&self.conv2.forward(&half));
        (long + input).relu()
    }
}
