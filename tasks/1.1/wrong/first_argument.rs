//! Mistake: always moves the first argument
//! Message: only `point[argument]` may move

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let mut high = point.to_vec();
    let mut low = point.to_vec();
    high[0] += epsilon;
    low[0] -= epsilon;
    (f(&high) - f(&low)) / (2.0 * epsilon)
}
