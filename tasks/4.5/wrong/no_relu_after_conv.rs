//! Mistake: takes the pool to be enough of a nonlinearity
//! Message: a convolution is not followed by relu

impl Layer for LeNet {
    fn forward(&self, images: &Tensor) -> Tensor {
        let first = self.conv1.forward(images).relu().max_pool2d(2, 2, 0);
        let second = self.conv2.forward(&first).max_pool2d(2, 2, 0);
        let rows = second.reshape([images.shape()[0] as isize, -1]);
        let wide = self.fc1.forward(&rows).relu();
        let narrow = self.fc2.forward(&wide).relu();
        self.fc3.forward(&narrow)
    }
}
