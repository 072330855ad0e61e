//! Mistake: guards against 0 with a small number
//! Message: add nothing

pub fn inv(x: f64) -> f64 {
    1.0 / (x + 1e-12)
}
