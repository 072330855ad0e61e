//! Mistake: steps up only
//! Message: one-sided

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let mut high = point.to_vec();
    high[argument] += epsilon;
    (f(&high) - f(point)) / epsilon
}
