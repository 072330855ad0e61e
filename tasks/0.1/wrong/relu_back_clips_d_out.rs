//! Mistake: lets no negative derivative through
//! Message: can be any number

pub fn relu_back(x: f64, d_out: f64) -> f64 {
    if x > 0.0 { relu(d_out) } else { 0.0 }
}
