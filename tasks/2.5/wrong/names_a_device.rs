//! Mistake: puts its ones on the naive device, wherever the network is.
//! Message: name no device

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).squeeze(1);
        let ones = Tensor::ones(labels.shape()).to_device(crate::prelude::Device::Naive);
        -(labels * z.logsigmoid() + (ones - labels) * (-&z).logsigmoid()).mean_all()
    }
}
