//! Mistake: is a plain stack of layers
//! Message: shortcut is not added

impl Layer for ResidualBlock {
    fn forward(&self, input: &Tensor) -> Tensor {
        let half = self.bn1.forward(&self.conv1.forward(input)).relu();
        let long = self.bn2.forward(&self.conv2.forward(&half));
        long.relu()
    }
}
