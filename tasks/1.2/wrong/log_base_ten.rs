//! Mistake: takes the logarithm to base 10
//! Message: calls the wrong function

impl Op {
    pub fn forward(self, inputs: &[f64]) -> f64 {
        let x = inputs[0];
        match self {
            Op::Add => x + inputs[1],
            Op::Mul => x * inputs[1],
            Op::Neg => -x,
            Op::Inv => 1.0 / x,
            Op::Exp => x.exp(),
            Op::Log => x.log10(),
            Op::Relu => x.max(0.0),
            Op::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        }
    }
}
