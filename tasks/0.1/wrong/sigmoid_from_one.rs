//! Mistake: subtracts the mirrored sigmoid from 1, which leaves 0 at x = -40
//! Message: a tiny result is lost

pub fn sigmoid(x: f64) -> f64 {
    1.0 - 1.0 / (1.0 + x.exp())
}
