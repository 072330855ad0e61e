//! Mistake: takes `x` for the output of `sigmoid`
//! Message: not from `x` itself

pub fn sigmoid_back(x: f64, d_out: f64) -> f64 {
    d_out * x * (1.0 - x)
}
