//! Mistake: carries the total from one output to the next
//! Message: and nothing more

impl ScalarLinear {
    pub fn forward(&self, inputs: &[Scalar]) -> Vec<Scalar> {
        let mut outputs = Vec::new();
        let mut total = Scalar::new(0.0);
        for j in 0..self.biases.len() {
            for i in 0..inputs.len() {
                total = total + &inputs[i] * self.weights[j][i].value();
            }
            outputs.push(&total + self.biases[j].value());
        }
        outputs
    }
}
