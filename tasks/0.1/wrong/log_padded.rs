//! Mistake: guards against 0 with a small number
//! Message: add nothing

pub fn log(x: f64) -> f64 {
    (x + 1e-12).ln()
}
