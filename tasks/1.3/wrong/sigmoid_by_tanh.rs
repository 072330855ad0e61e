//! Mistake: writes the sigmoid's slope afresh, in a form that gives 0 at -40
//! Message: takes more care

impl Op {
    pub fn backward(self, inputs: &[f64], d_out: f64) -> Vec<f64> {
        let x = inputs[0];
        match self {
            Op::Add => vec![d_out, d_out],
            Op::Mul => vec![d_out * inputs[1], d_out * x],
            Op::Neg => vec![-d_out],
            Op::Inv => vec![operators::inv_back(x, d_out)],
            Op::Exp => vec![operators::exp_back(x, d_out)],
            Op::Log => vec![operators::log_back(x, d_out)],
            Op::Relu => vec![operators::relu_back(x, d_out)],
            Op::Sigmoid => vec![0.25 * (1.0 - (0.5 * x).tanh().powi(2)) * d_out],
        }
    }
}
