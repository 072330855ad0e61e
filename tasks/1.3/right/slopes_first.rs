//! Slopes from the operation's result, multiplied at the end, and pairs made by index.

impl Op {
    pub fn backward(self, inputs: &[f64], d_out: f64) -> Vec<f64> {
        let (x, result) = (inputs[0], self.forward(inputs));
        let slopes = match self {
            Op::Add => vec![1.0, 1.0],
            Op::Mul => vec![inputs[1], x],
            Op::Neg => vec![-1.0],
            Op::Inv => vec![-result * result],
            Op::Exp => vec![result],
            Op::Log => vec![1.0 / x],
            Op::Relu => vec![f64::from(x > 0.0)],
            Op::Sigmoid => vec![result * (1.0 - result)],
        };
        slopes.iter().map(|slope| slope * d_out).collect()
    }
}

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let mut pairs: Vec<(Scalar, f64)> = Vec::new();
        if let Some(op) = self.op() {
            let values: Vec<f64> = self.inputs().iter().map(|x| x.value()).collect();
            let shares = op.backward(&values, d_out);
            for i in 0..shares.len() {
                pairs.push((self.inputs()[i].clone(), shares[i]));
            }
        }
        pairs
    }
}
