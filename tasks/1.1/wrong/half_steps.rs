//! Mistake: moves half an epsilon each way
//! Message: the caller's `epsilon`

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let epsilon = epsilon / 2.0;
    let mut high = point.to_vec();
    let mut low = point.to_vec();
    high[argument] += epsilon;
    low[argument] -= epsilon;
    (f(&high) - f(&low)) / (2.0 * epsilon)
}
