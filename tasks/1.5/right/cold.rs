//! Written by a model from the book alone, with no sight of the reference.

impl ScalarLinear {
    fn forward(&self, inputs: &[Scalar]) -> Vec<Scalar> {
        let mut outputs = Vec::new();
        for (weights, bias) in self.weights.iter().zip(&self.biases) {
            let mut total = bias.value();
            for (weight, input) in weights.iter().zip(inputs) {
                total = total + weight.value() * input;
            }
            outputs.push(total);
        }
        outputs
    }
}

impl ScalarNetwork {
    fn forward(&self, position: [f64; 2]) -> Scalar {
        let inputs = position.map(Scalar::new);
        let first: Vec<Scalar> = self.layers[0]
            .forward(&inputs)
            .iter()
            .map(|s| s.relu())
            .collect();
        let second: Vec<Scalar> = self.layers[1]
            .forward(&first)
            .iter()
            .map(|s| s.relu())
            .collect();
        self.layers[2].forward(&second)[0].clone()
    }

    fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let chance = if point.label {
                logit.sigmoid()
            } else {
                (-logit).sigmoid()
            };
            total = total - chance.log();
        }
        total / points.len() as f64
    }
}
