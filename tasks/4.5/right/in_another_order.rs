//! Pools before relu, loops over the layers, and drops each length of phrase by itself.

impl Layer for LeNet {
    fn forward(&self, images: &Tensor) -> Tensor {
        let mut x = images.clone();
        for conv in [&self.conv1, &self.conv2] {
            x = crate::nn::MaxPool2d::new(2)
                .forward(&conv.forward(&x))
                .relu();
        }
        x = x.reshape([x.shape()[0] as isize, -1]);
        for linear in [&self.fc1, &self.fc2] {
            x = linear.forward(&x).relu();
        }
        self.fc3.forward(&x)
    }
}

impl Layer for TextCnn {
    fn forward(&self, ids: &Tensor) -> Tensor {
        let words = self.embed(ids).permute([0, 2, 1]);
        let mut parts = Vec::new();
        for conv in &self.convs {
            parts.push(self.dropout.forward(&conv.forward(&words).relu().amax(-1)));
        }
        let scores = Tensor::cat(&parts, 1);
        self.output.forward(&scores)
    }
}
