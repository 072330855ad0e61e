//! Loops where the library has iterators, an iterator where it has a loop, and closures.

pub fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut out = Vec::new();
    for value in values {
        out.push(f(*value));
    }
    out
}

pub fn zip_with(left: &[f64], right: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    if left.len() != right.len() {
        panic!("different lengths");
    }
    let mut out = vec![0.0; left.len()];
    for i in 0..left.len() {
        out[i] = f(left[i], right[i]);
    }
    out
}

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    values.iter().copied().fold(start, f)
}

pub fn sum(values: &[f64]) -> f64 {
    let sum = reduce(values, 0.0, |a, b| a + b);
    sum
}

pub fn product(values: &[f64]) -> f64 {
    if values.is_empty() {
        return 1.0;
    }
    reduce(&values[1..], values[0], |a, b| a * b)
}
