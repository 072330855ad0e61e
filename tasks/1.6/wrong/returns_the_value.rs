//! Mistake: returns the result's value
//! Message: result's tangent

pub fn forward_derivative(f: impl Fn(&[Dual]) -> Dual, point: &[f64], argument: usize) -> f64 {
    let mut duals = Vec::new();
    for i in 0..point.len() {
        let tangent = if i == argument { 1.0 } else { 0.0 };
        duals.push(Dual::new(point[i], tangent));
    }
    f(&duals).value
}
