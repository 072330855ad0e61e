//! One copy moved twice, and a division by the distance as it was rounded.

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let mut moved = point.to_vec();
    moved[argument] += epsilon;
    let (right, high) = (moved[argument], f(&moved));
    moved[argument] -= 2.0 * epsilon;
    (high - f(&moved)) / (right - moved[argument])
}
