//! Mistake: leaves the biases as they are
//! Message: did not move

impl TensorNetwork {
    pub fn step(&self, positions: &Tensor, labels: &Tensor, learning_rate: f64) -> f64 {
        let loss = self.loss(positions, labels);
        let grads = loss.backward();
        for layer in &self.layers {
            let p = &layer.weight;
            p.set(p.value() - &grads[p] * learning_rate);
        }
        loss.item()
    }
}
