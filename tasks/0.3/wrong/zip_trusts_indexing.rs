//! Mistake: panics only if `right` is the shorter
//! Message: compare the lengths

pub fn zip_with(left: &[f64], right: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    (0..left.len()).map(|i| f(left[i], right[i])).collect()
}
