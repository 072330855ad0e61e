//! Mistake: moves every argument
//! Message: only `point[argument]` may move

pub fn central_difference(
    f: impl Fn(&[f64]) -> f64,
    point: &[f64],
    argument: usize,
    epsilon: f64,
) -> f64 {
    let high: Vec<f64> = point.iter().map(|x| x + epsilon).collect();
    let low: Vec<f64> = point.iter().map(|x| x - epsilon).collect();
    (f(&high) - f(&low)) / (2.0 * epsilon)
}
