//! Avoids overflow by flattening the sigmoid beyond the range in which its digits matter.

pub fn sigmoid(x: f64) -> f64 {
    let e = x.clamp(-700.0, 700.0).exp();
    e / (1.0 + e)
}
