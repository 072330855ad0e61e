//! Mistake: leaves out the bias
//! Message: the bias is left out

impl ScalarLinear {
    pub fn forward(&self, inputs: &[Scalar]) -> Vec<Scalar> {
        let mut outputs = Vec::new();
        for j in 0..self.biases.len() {
            let mut total = Scalar::new(0.0);
            for i in 0..inputs.len() {
                total = total + &inputs[i] * self.weights[j][i].value();
            }
            outputs.push(total);
        }
        outputs
    }
}
