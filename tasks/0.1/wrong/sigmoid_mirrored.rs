//! Mistake: loses the minus sign
//! Message: sign of the exponent

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + x.exp())
}
