//! Three higher-order functions on lists. Tensors repeat them on many axes.
//!
//! A list may be empty, or hold millions of values. `f` is called for every element, and is
//! given it as it is, even if it is infinite or NaN.

use super::{add, mul};

/// A new list of `f` applied to each value, in order.
///
/// ```
/// # use matchstick::operators::{map, relu};
/// assert_eq!(map(&[-1.0, 2.0], relu), [0.0, 2.0]);
/// ```
pub fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().map(|&value| f(value)).collect()
}

/// A new list whose element `i` is `f(left[i], right[i])`.
///
/// # Panics
///
/// If the lists differ in length.
pub fn zip_with(left: &[f64], right: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    assert_eq!(left.len(), right.len(), "the lists differ in length");
    left.iter().zip(right).map(|(&x, &y)| f(x, y)).collect()
}

/// A left fold, which combines the values into one from first to last: `f(f(f(start, a), b), c)`
/// for `[a, b, c]`.
///
/// An empty list gives `start`.
///
/// ```
/// # use matchstick::operators::reduce;
/// assert_eq!(reduce(&[1.0, 2.0], 10.0, |so_far, next| so_far - next), 7.0);
/// ```
pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    // My first fold.
    let mut so_far = start;
    for &value in values {
        so_far = f(so_far, value);
    }
    so_far
}

/// All the values added together, by [`reduce`]. An empty list gives 0.
pub fn sum(values: &[f64]) -> f64 {
    reduce(values, 0.0, add)
}

/// All the values multiplied together, by [`reduce`]. An empty list gives 1.
pub fn product(values: &[f64]) -> f64 {
    reduce(values, 1.0, mul)
}
