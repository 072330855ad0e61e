//! Mistake: takes `x` for the output of `exp`
//! Message: not its output

pub fn exp_back(x: f64, d_out: f64) -> f64 {
    x * d_out
}
