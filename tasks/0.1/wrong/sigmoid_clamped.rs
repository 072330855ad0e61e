//! Mistake: avoids overflow by flattening the curve too early
//! Message: off the curve

pub fn sigmoid(x: f64) -> f64 {
    let e = x.clamp(-15.0, 15.0).exp();
    e / (1.0 + e)
}
