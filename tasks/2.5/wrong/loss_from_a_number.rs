//! Mistake: reads the loss out and wraps it in a new tensor
//! Message: loss is cut from the graph

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let each = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        Tensor::full((), -each.mean_all().item())
    }
}
