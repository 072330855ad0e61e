//! Mistake: cuts the storage at the offset, which for an empty array may be past its end.
//! Message: may begin past the end

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let storage = &x.storage()[x.offset()..];
    let mut results = Vec::new();
    for index in x.indices() {
        results.push(f(
            storage[crate::tensor_data::index_to_position(&index, x.strides())]
        ));
    }
    TensorData::new(results, x.shape()).unwrap()
}
