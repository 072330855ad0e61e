//! Mistake: gives `f` the right value first
//! Message: arguments are swapped

pub fn zip_with(left: &[f64], right: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    assert_eq!(left.len(), right.len());
    (0..left.len()).map(|i| f(right[i], left[i])).collect()
}
