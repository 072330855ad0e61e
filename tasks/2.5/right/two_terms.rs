//! One term of the loss for each class.

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let each = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        -each.mean_all()
    }
}
