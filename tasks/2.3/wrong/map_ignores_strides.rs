//! Mistake: reads the storage in order
//! Message: find each element from its index

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let elements = x.storage()[x.offset()..].iter().take(x.size());
    TensorData::new(elements.map(|&value| f(value)).collect(), x.shape()).unwrap()
}
