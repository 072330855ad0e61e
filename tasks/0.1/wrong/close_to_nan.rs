//! Mistake: takes whatever is not far to be near
//! Message: false for NaN

pub fn is_close(x: f64, y: f64) -> bool {
    if (x - y).abs() >= TOLERANCE {
        return false;
    }
    true
}
