//! Mistake: builds a stable loss from `relu` and `abs`, whose slopes at 0 do not add up.
//! Message: no corner at 0

impl TensorNetwork {
    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).squeeze(1);
        (z.relu() - &z * labels + ((-z.abs()).exp() + 1.0).log()).mean_all()
    }
}
