//! Mistake: makes a tensor of ones on the default device
//! Message: go on the default device

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let others = Tensor::ones(labels.shape()) - labels;
        -(labels * z.logsigmoid() + others * (-&z).logsigmoid()).mean_all()
    }
}
