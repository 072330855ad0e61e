//! Mistake: gives every argument tangent 1
//! Message: all the others tangent 0

pub fn forward_derivative(f: impl Fn(&[Dual]) -> Dual, point: &[f64], argument: usize) -> f64 {
    let mut duals = Vec::new();
    for i in 0..point.len() {
        let tangent = 1.0;
        duals.push(Dual::new(point[i], tangent));
    }
    f(&duals).tangent
}
