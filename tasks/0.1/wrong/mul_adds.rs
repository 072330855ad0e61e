//! Mistake: keeps the body copied from `add`
//! Message: product of its two

pub fn mul(x: f64, y: f64) -> f64 {
    x + y
}
