//! Mistake: adds the gradient
//! Message: goes uphill

impl TensorNetwork {
    pub fn step(&self, positions: &Tensor, labels: &Tensor, learning_rate: f64) -> f64 {
        let loss = self.loss(positions, labels);
        let grads = loss.backward();
        for p in self.parameters() {
            p.set(p.value() + &grads[&p] * learning_rate);
        }
        loss.item()
    }
}
