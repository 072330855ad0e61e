//! Mistake: stops at the end of the shorter list
//! Message: compare the lengths

pub fn zip_with(left: &[f64], right: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    left.iter().zip(right).map(|(&x, &y)| f(x, y)).collect()
}
