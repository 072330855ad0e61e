//! Mistake: goes from last to first
//! Message: last to first

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    values.iter().rfold(start, |so_far, &next| f(so_far, next))
}
