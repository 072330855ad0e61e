//! Mistake: lowers the raised copy, which only puts it back
//! Message: Was a move undone

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let mut moved = point.to_vec();
    moved[argument] += epsilon;
    let high = f(&moved);
    moved[argument] -= epsilon;
    (high - f(&moved)) / (2.0 * epsilon)
}
