//! Mistake: counts up to a last index that an empty list lacks
//! Message: may be empty

pub fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    let last = values.len() - 1;
    (0..=last).map(|i| f(values[i])).collect()
}
