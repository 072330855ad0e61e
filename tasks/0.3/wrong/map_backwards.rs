//! Mistake: pops the values off the end
//! Message: backwards

pub fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    let (mut rest, mut out) = (values.to_vec(), Vec::new());
    while let Some(value) = rest.pop() {
        out.push(f(value));
    }
    out
}
