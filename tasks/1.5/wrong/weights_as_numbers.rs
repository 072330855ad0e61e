//! Mistake: multiplies by the plain number in each weight
//! Message: a plain f64 has no history

impl ScalarLinear {
    pub fn forward(&self, inputs: &[Scalar]) -> Vec<Scalar> {
        let mut outputs = Vec::new();
        for j in 0..self.biases.len() {
            let mut total = Scalar::new(0.0);
            for i in 0..inputs.len() {
                total = total + &inputs[i] * self.weights[j][i].value().value();
            }
            outputs.push(total + self.biases[j].value());
        }
        outputs
    }
}
