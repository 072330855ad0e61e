//! Plain arithmetic, a loop, and a subtraction that multiplies by a constant.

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
            Op::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        }
    }
}

impl Scalar {
    pub fn apply(op: Op, inputs: Vec<Scalar>) -> Scalar {
        let mut values = Vec::new();
        for input in &inputs {
            values.push(input.value());
        }
        let value = op.forward(&values);
        Scalar::from_history(value, op, inputs)
    }
}

impl Scalar {
    pub fn subtract(&self, other: &Scalar) -> Scalar {
        other * -1.0 + self
    }
}

impl Scalar {
    pub fn divide(&self, other: &Scalar) -> Scalar {
        other.inv() * self
    }
}
