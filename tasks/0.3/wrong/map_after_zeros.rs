//! Mistake: pushes onto a vector that is already full
//! Message: one element for each

pub fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut out = vec![0.0; values.len()];
    for &value in values {
        out.push(f(value));
    }
    out
}
