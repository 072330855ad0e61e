//! Mistake: leaves the offset out of each position
//! Message: an offset is left out

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    use crate::tensor_data::index_to_position;

    let mut results = Vec::new();
    for index in x.indices() {
        let position = index_to_position(&index, x.strides());
        results.push(f(x.storage()[position]));
    }
    TensorData::new(results, x.shape()).unwrap()
}
