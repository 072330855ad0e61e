//! Mistake: takes the first step before the loop
//! Message: may be empty

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    let mut so_far = f(start, values[0]);
    for &value in &values[1..] {
        so_far = f(so_far, value);
    }
    so_far
}
