//! Mistake: fills the result with its first element before the loop
//! Message: has none to read

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let mut results = vec![f(x.storage()[x.offset()]); x.size()];
    for (ordinal, index) in x.indices().enumerate() {
        results[ordinal] = f(x.get(&index).unwrap());
    }
    TensorData::new(results, x.shape()).unwrap()
}
