//! Mistake: guards the division with a tiny constant
//! Message: needs nothing added

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let (mut above, mut below) = (point.to_vec(), point.to_vec());
    above[argument] += epsilon;
    below[argument] -= epsilon;
    (f(&above) - f(&below)) / (2.0 * epsilon + 1e-15)
}
