//! Mistake: subtracts in f32
//! Message: must stay an f64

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
    f64::from(f(&high) as f32 - f(&low) as f32) / (2.0 * epsilon)
}
