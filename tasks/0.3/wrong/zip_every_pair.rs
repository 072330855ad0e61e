//! Mistake: nests two loops
//! Message: and from no other

pub fn zip_with(left: &[f64], right: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    assert_eq!(left.len(), right.len());
    let mut out = Vec::new();
    for &x in left {
        for &y in right {
            out.push(f(x, y));
        }
    }
    out
}
