//! Mistake: starts a sum from 1
//! Message: when it is added

pub fn sum(values: &[f64]) -> f64 {
    reduce(values, 1.0, add)
}
