//! Written by a model from the book alone, with no sight of the reference.

impl LeNet {
    fn forward(&self, images: &Tensor) -> Tensor {
        let x = self.conv1.forward(images).relu().max_pool2d(2, 2, 0);
        let x = self.conv2.forward(&x).relu().max_pool2d(2, 2, 0);
        let x = self.fc1.forward(&Flatten.forward(&x)).relu();
        let x = self.fc2.forward(&x).relu();
        self.fc3.forward(&x)
    }
}

impl TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).transpose(1, 2);
        let mut scores = Vec::new();
        for conv in &self.convs {
            scores.push(conv.forward(&words).relu().amax(2));
        }
        self.output
            .forward(&self.dropout.forward(&Tensor::cat(&scores, 1)))
    }
}
