//! Mistake: copies the whole array to read each element.
//! Message: keep it out of the loop

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let mut results = Vec::new();
    for ordinal in 0..x.size() {
        results.push(f(x.to_vec()[ordinal]));
    }
    TensorData::new(results, x.shape()).unwrap()
}
