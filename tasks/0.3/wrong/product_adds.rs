//! Mistake: keeps the operator copied from `sum`
//! Message: by multiplying

pub fn product(values: &[f64]) -> f64 {
    reduce(values, 1.0, add)
}
