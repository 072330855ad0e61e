//! Mistake: starts from the first value when there is one
//! Message: `start` is ignored

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    values.iter().copied().reduce(f).unwrap_or(start)
}
