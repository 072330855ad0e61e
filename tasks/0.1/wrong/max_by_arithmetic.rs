//! Mistake: adds half the gap to the mean, which rounds
//! Message: hand one back untouched

pub fn max(x: f64, y: f64) -> f64 {
    (x + y + (x - y).abs()) / 2.0
}
