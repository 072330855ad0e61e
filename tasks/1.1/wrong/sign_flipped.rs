//! Mistake: subtracts the high value from the low one
//! Message: wrong way round

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let mut high = point.to_vec();
    let mut low = point.to_vec();
    high[argument] += epsilon;
    low[argument] -= epsilon;
    (f(&low) - f(&high)) / (2.0 * epsilon)
}
