//! Mistake: passes f the chosen argument alone
//! Message: needs all the others

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let x = point[argument];
    (f(&[x + epsilon]) - f(&[x - epsilon])) / (2.0 * epsilon)
}
