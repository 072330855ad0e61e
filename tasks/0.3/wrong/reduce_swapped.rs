//! Mistake: gives `f` the next value first
//! Message: arguments are swapped

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    values.iter().fold(start, |so_far, &next| f(next, so_far))
}
