//! Mistake: starts from 0
//! Message: `start` is ignored

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    values.iter().fold(0.0, |so_far, &next| f(so_far, next))
}
