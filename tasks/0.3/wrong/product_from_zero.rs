//! Mistake: starts a product from 0
//! Message: when it is a factor

pub fn product(values: &[f64]) -> f64 {
    reduce(values, 0.0, mul)
}
