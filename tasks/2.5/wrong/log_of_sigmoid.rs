//! Mistake: takes the sigmoid and then its log
//! Message: use `logsigmoid`

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        -(z * (labels * 2.0 - 1.0)).sigmoid().log().mean_all()
    }
}
