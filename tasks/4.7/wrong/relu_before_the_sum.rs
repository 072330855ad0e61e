//! Mistake: follows each batch norm with relu
//! Message: relu comes after the sum

impl Layer for ResidualBlock {
    fn forward(&self, input: &Tensor) -> Tensor {
        let half = self.bn1.forward(&self.conv1.forward(input)).relu();
        let long = self.bn2.forward(&self.conv2.forward(&half));
        let short = self
            .downsample
            .as_ref()
            .map_or(input.clone(), |layers| layers.forward(input));
        (long.relu() + short).relu()
    }
}
