//! Mistake: applies `f` to all the storage, and then picks out the elements.
//! Message: only the array's elements

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let all = x.storage().iter().map(|&value| f(value)).collect();
    let view = TensorData::with_strides(all, x.shape(), x.strides(), x.offset()).unwrap();
    TensorData::new(view.to_vec(), x.shape()).unwrap()
}
