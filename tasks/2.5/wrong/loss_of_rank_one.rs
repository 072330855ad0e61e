//! Mistake: leaves an axis of size 1 on the loss
//! Message: must have rank 0

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let each = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        -each.unsqueeze(1).mean(0)
    }
}
