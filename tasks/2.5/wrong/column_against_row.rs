//! Mistake: broadcasts [n, 1] logits against [n] labels
//! Message: pairs every logit with every label

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions);
        let each = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        -each.mean_all()
    }
}
