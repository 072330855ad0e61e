//! Mistake: moves the network's own parameters, of which there are none
//! Message: nothing moved

impl ScalarNetwork {
    pub fn step(&self, points: &[Point], learning_rate: f64) -> f64 {
        let loss = self.loss(points);
        let grads = loss.backward();
        for (_, parameter) in self.own_parameters() {
            let slope = grads.of(&parameter.value());
            parameter.set(parameter.value() - learning_rate * slope);
        }
        loss.value()
    }
}
