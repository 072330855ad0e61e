//! Mistake: accepts a distance of exactly the tolerance
//! Message: strictly less

pub fn is_close(x: f64, y: f64) -> bool {
    (x - y).abs() <= TOLERANCE
}
