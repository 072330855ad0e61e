//! Mistake: takes a new gradient after each parameter has moved
//! Message: from one backward pass

impl TensorNetwork {
    pub fn step(&self, positions: &Tensor, labels: &Tensor, learning_rate: f64) -> f64 {
        let before = self.loss(positions, labels).item();
        for p in self.parameters() {
            let grads = self.loss(positions, labels).backward();
            p.set(p.value() - &grads[&p] * learning_rate);
        }
        before
    }
}
