//! Mistake: returns the mean log of the chance
//! Message: minus sign

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let each = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        each.mean_all()
    }
}
