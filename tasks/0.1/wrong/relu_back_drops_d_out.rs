//! Mistake: returns the slope alone
//! Message: multiplied by `d_out`

pub fn relu_back(x: f64, d_out: f64) -> f64 {
    if x > 0.0 { 1.0 } else { 0.0 }
}
