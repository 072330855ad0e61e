//! Mistake: returns 1 for every positive number
//! Message: as it is

pub fn relu(x: f64) -> f64 {
    if x > 0.0 { 1.0 } else { 0.0 }
}
