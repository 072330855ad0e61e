//! Avoids overflow by flattening the sigmoid where it is already flat to within the tolerance.

pub fn sigmoid(x: f64) -> f64 {
    let e = x.clamp(-100.0, 100.0).exp();
    e / (1.0 + e)
}
