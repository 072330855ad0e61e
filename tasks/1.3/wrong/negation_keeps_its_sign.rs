//! Mistake: gives negation a slope of 1
//! Message: has the wrong rule

impl Op {
    pub fn backward(self, inputs: &[f64], d_out: f64) -> Vec<f64> {
        let (x, result) = (inputs[0], self.forward(inputs));
        let slopes = match self {
            Op::Add => vec![1.0, 1.0],
            Op::Mul => vec![inputs[1], x],
            Op::Neg => vec![1.0],
            Op::Inv => vec![-result * result],
            Op::Exp => vec![result],
            Op::Log => vec![1.0 / x],
            Op::Relu => vec![f64::from(x > 0.0)],
            Op::Sigmoid => vec![result * (1.0 - result)],
        };
        slopes.iter().map(|slope| slope * d_out).collect()
    }
}
