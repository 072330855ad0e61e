//! Mistake: adds epsilon after the root
//! Message: inside the square root

pub fn mean_and_scale<T: Float>(x: &[T], epsilon: T) -> (T, T) {
    let count = T::from(x.len()).expect("a length fits in a float");
    let mean = x.iter().fold(T::zero(), |total, &x| total + x) / count;
    let add_square = |total, &x: &T| total + (x - mean) * (x - mean);
    let variance = x.iter().fold(T::zero(), add_square) / count;
    (mean, (variance.sqrt() + epsilon).recip())
}
