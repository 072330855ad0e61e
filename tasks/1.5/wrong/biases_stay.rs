//! Mistake: moves the weights only
//! Message: every weight and bias must move

impl ScalarNetwork {
    pub fn step(&self, points: &[Point], learning_rate: f64) -> f64 {
        let loss = self.loss(points);
        let grads = loss.backward();
        for parameter in self
            .layers
            .iter()
            .flat_map(|layer| layer.weights.iter().flatten())
        {
            let slope = grads.of(&parameter.value());
            parameter.set(parameter.value() - learning_rate * slope);
        }
        loss.value()
    }
}
