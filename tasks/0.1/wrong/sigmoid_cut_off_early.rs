//! Mistake: avoids overflow by flattening the sigmoid from -100
//! Message: a tiny result is lost

pub fn sigmoid(x: f64) -> f64 {
    let e = x.clamp(-100.0, 100.0).exp();
    e / (1.0 + e)
}
