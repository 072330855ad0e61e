//! Mistake: maps the whole storage and keeps the old layout
//! Message: new contiguous array

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let storage = x.storage().iter().map(|&value| f(value)).collect();
    TensorData::with_strides(storage, x.shape(), x.strides(), x.offset()).unwrap()
}
