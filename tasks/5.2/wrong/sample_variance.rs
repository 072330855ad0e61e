//! Mistake: divides by one less than the count
//! Message: not by one less

pub fn mean_and_scale<T: Float>(x: &[T], epsilon: T) -> (T, T) {
    let count = T::from(x.len()).expect("a length fits in a float");
    let mean = x.iter().fold(T::zero(), |total, &x| total + x) / count;
    let add_square = |total, &x: &T| total + (x - mean) * (x - mean);
    let variance = x.iter().fold(T::zero(), add_square) / (count - T::one());
    (mean, (variance + epsilon).sqrt().recip())
}
