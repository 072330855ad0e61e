//! Mistake: takes the variance as E[x²] − E[x]², in f64
//! Message: subtract the mean before you square

pub fn mean_and_scale<T: Float>(x: &[T], epsilon: T) -> (T, T) {
    let mean_of = |power| {
        x.iter()
            .map(|x| x.to_f64().unwrap().powi(power))
            .sum::<f64>()
            / x.len() as f64
    };
    let variance = T::from(mean_of(2) - mean_of(1).powi(2)).unwrap();
    (
        T::from(mean_of(1)).unwrap(),
        (variance + epsilon).sqrt().recip(),
    )
}
