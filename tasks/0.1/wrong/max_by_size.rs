//! Mistake: compares sizes and ignores signs
//! Message: further right

pub fn max(x: f64, y: f64) -> f64 {
    if x.abs() > y.abs() { x } else { y }
}
