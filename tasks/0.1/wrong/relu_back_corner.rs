//! Mistake: gives the corner a slope of 1
//! Message: `x = 0` included

pub fn relu_back(x: f64, d_out: f64) -> f64 {
    if x >= 0.0 { d_out } else { 0.0 }
}
