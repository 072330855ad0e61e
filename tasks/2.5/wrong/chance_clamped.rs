//! Mistake: keeps the chance away from 0 with a clamp
//! Message: use `logsigmoid`

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).reshape([-1]);
        let chance = (z * (labels * 2.0 - 1.0)).sigmoid();
        -chance.clamp(1e-30, 1.0).log().mean_all()
    }
}
