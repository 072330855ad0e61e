//! Mistake: moves by the whole derivative
//! Message: learning rate is not used

impl ScalarNetwork {
    pub fn step(&self, points: &[Point], learning_rate: f64) -> f64 {
        let loss = self.loss(points);
        let grads = loss.backward();
        for parameter in self.parameters() {
            let slope = grads.of(&parameter.value());
            parameter.set(parameter.value() - slope);
        }
        loss.value()
    }
}
