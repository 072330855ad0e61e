//! Mistake: adds the result of `f` to the old one
//! Message: keep what it returns

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    let mut so_far = start;
    for &value in values {
        so_far += f(so_far, value);
    }
    so_far
}
