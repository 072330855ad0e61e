//! Mistake: rebuilds the rows from their numbers
//! Message: a step leaves the graph

impl Layer for LeNet {
    fn forward(&self, images: &Tensor) -> Tensor {
        let first = self.conv1.forward(images).relu().max_pool2d(2, 2, 0);
        let second = self.conv2.forward(&first).relu().max_pool2d(2, 2, 0);
        let rows = Tensor::from_vec(second.to_vec::<f64>(), second.shape())
            .to_dtype(second.dtype())
            .reshape([images.shape()[0] as isize, -1]);
        let wide = self.fc1.forward(&rows).relu();
        let narrow = self.fc2.forward(&wide).relu();
        self.fc3.forward(&narrow)
    }
}
