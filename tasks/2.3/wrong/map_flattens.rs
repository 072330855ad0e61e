//! Mistake: returns a flat list
//! Message: has the input's shape

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    use crate::tensor_data::index_to_position;

    let mut results = Vec::new();
    for index in x.indices() {
        let position = x.offset() + index_to_position(&index, x.strides());
        results.push(f(x.storage()[position]));
    }
    TensorData::new(results, [x.size()]).unwrap()
}
