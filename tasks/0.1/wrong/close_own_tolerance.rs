//! Mistake: uses a looser tolerance
//! Message: with `TOLERANCE`

pub fn is_close(x: f64, y: f64) -> bool {
    (x - y).abs() < 1e-2
}
