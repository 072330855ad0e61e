//! Written by a model from the book alone, with no sight of the reference.

impl Op {
    fn backward(self, inputs: &[f64], d_out: f64) -> Vec<f64> {
        let x = inputs[0];
        match self {
            Op::Add => vec![d_out, d_out],
            Op::Mul => vec![inputs[1] * d_out, x * d_out],
            Op::Neg => vec![-d_out],
            Op::Inv => vec![operators::inv_back(x, d_out)],
            Op::Exp => vec![operators::exp_back(x, d_out)],
            Op::Log => vec![operators::log_back(x, d_out)],
            Op::Relu => vec![operators::relu_back(x, d_out)],
            Op::Sigmoid => vec![operators::sigmoid_back(x, d_out)],
        }
    }
}

impl Scalar {
    fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let Some(op) = self.op() else {
            return Vec::new();
        };
        let values: Vec<f64> = self.inputs().iter().map(|s| s.value()).collect();
        self.inputs()
            .iter()
            .cloned()
            .zip(op.backward(&values, d_out))
            .collect()
    }
}
