//! Mistake: counts only the points of class 1
//! Message: sigmoid(-logit) for label 0

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        -(labels * z.logsigmoid()).mean_all()
    }
}
