//! Mistake: takes new derivatives after each parameter moves
//! Message: one backward pass

impl ScalarNetwork {
    pub fn step(&self, points: &[Point], learning_rate: f64) -> f64 {
        let loss = self.loss(points);
        for parameter in self.parameters() {
            let slope = self.loss(points).backward().of(&parameter.value());
            parameter.set(parameter.value() - learning_rate * slope);
        }
        loss.value()
    }
}
