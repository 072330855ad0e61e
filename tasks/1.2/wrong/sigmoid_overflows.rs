//! Mistake: writes a sigmoid that overflows
//! Message: takes more care

impl Op {
    pub fn forward(self, inputs: &[f64]) -> f64 {
        let x = inputs[0];
        match self {
            Op::Add => x + inputs[1],
            Op::Mul => x * inputs[1],
            Op::Neg => -x,
            Op::Inv => 1.0 / x,
            Op::Exp => x.exp(),
            Op::Log => x.ln(),
            Op::Relu => x.max(0.0),
            Op::Sigmoid => x.exp() / (1.0 + x.exp()),
        }
    }
}
