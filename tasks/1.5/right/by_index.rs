//! Loops over indices, a loss with no sigmoid, and an update in scalar arithmetic.

impl ScalarLinear {
    pub fn forward(&self, inputs: &[Scalar]) -> Vec<Scalar> {
        let mut outputs = Vec::new();
        for j in 0..self.biases.len() {
            let mut total = Scalar::new(0.0);
            for i in 0..inputs.len() {
                total = total + &inputs[i] * self.weights[j][i].value();
            }
            outputs.push(total + self.biases[j].value());
        }
        outputs
    }
}

impl ScalarNetwork {
    pub fn forward(&self, position: [f64; 2]) -> Scalar {
        let mut values = vec![Scalar::new(position[0]), Scalar::new(position[1])];
        for i in 0..3 {
            values = self.layers[i].forward(&values);
            if i < 2 {
                values = values.iter().map(|x| x.relu()).collect();
            }
        }
        values[0].clone()
    }
}

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut mean = Scalar::new(0.0);
        for point in points {
            let sign = if point.label { -1.0 } else { 1.0 };
            let surprise = (1.0 + (sign * self.forward(point.position)).exp()).log();
            mean = mean + surprise / points.len() as f64;
        }
        mean
    }
}

impl ScalarNetwork {
    pub fn step(&self, points: &[Point], learning_rate: f64) -> f64 {
        let loss = self.loss(points);
        let grads = loss.backward();
        for parameter in self.parameters() {
            let slope = grads.of(&parameter.value());
            parameter.set(parameter.value() - learning_rate * slope);
        }
        loss.value()
    }
}
