//! Written by a model from the book alone, with no sight of the reference.

fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let mut up = point.to_vec();
    let mut down = point.to_vec();
    up[argument] += epsilon;
    down[argument] -= epsilon;
    (f(&up) - f(&down)) / (2.0 * epsilon)
}
