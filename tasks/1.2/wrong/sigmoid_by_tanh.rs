//! Mistake: writes the sigmoid afresh, in a form that gives 0 at -40
//! Message: takes more care

impl Op {
    pub fn forward(self, inputs: &[f64]) -> f64 {
        match self {
            Op::Add => inputs[0] + inputs[1],
            Op::Mul => inputs[0] * inputs[1],
            Op::Neg => -inputs[0],
            Op::Inv => 1.0 / inputs[0],
            Op::Exp => inputs[0].exp(),
            Op::Log => inputs[0].ln(),
            Op::Relu => inputs[0].max(0.0),
            Op::Sigmoid => 0.5 + 0.5 * (0.5 * inputs[0]).tanh(),
        }
    }
}
