//! Written by a model from the book alone, with no sight of the reference.

impl Op {
    fn forward(self, inputs: &[f64]) -> f64 {
        let x = inputs[0];
        match self {
            Op::Add => operators::add(x, inputs[1]),
            Op::Mul => operators::mul(x, inputs[1]),
            Op::Neg => operators::neg(x),
            Op::Inv => operators::inv(x),
            Op::Exp => operators::exp(x),
            Op::Log => operators::log(x),
            Op::Relu => operators::relu(x),
            Op::Sigmoid => operators::sigmoid(x),
        }
    }
}

impl Scalar {
    fn apply(op: Op, inputs: Vec<Scalar>) -> Scalar {
        let values: Vec<f64> = inputs.iter().map(|s| s.value()).collect();
        Scalar::from_history(op.forward(&values), op, inputs)
    }

    fn subtract(&self, other: &Scalar) -> Scalar {
        self + (-other)
    }

    fn divide(&self, other: &Scalar) -> Scalar {
        self * other.inv()
    }
}
