//! Mistake: adds up the losses of the points
//! Message: the sum, and not the mean

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let each = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        -each.sum_all()
    }
}
