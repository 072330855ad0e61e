//! Mistake: returns the slope alone
//! Message: multiplied by `d_out`

pub fn log_back(x: f64, d_out: f64) -> f64 {
    1.0 / x
}
