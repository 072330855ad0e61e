//! Mistake: takes a negative difference for a small one
//! Message: absolute value

pub fn is_close(x: f64, y: f64) -> bool {
    x - y < TOLERANCE
}
