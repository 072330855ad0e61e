//! Reads the storage itself, at positions worked out from the strides.

pub fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    use crate::tensor_data::index_to_position;

    let mut results = Vec::new();
    for index in x.indices() {
        let position = x.offset() + index_to_position(&index, x.strides());
        results.push(f(x.storage()[position]));
    }
    TensorData::new(results, x.shape()).unwrap()
}

pub fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    use crate::tensor_data::index_to_position;

    let shape = shape_broadcast(left.shape(), right.shape())?;
    let mut results = Vec::new();
    for ordinal in 0..shape.iter().product() {
        let mut index = vec![0; shape.len()];
        to_index(ordinal, &shape, &mut index);
        let (mut i, mut j) = (vec![0; left.dims()], vec![0; right.dims()]);
        broadcast_index(&index, left.shape(), &mut i);
        broadcast_index(&index, right.shape(), &mut j);
        let a = left.storage()[left.offset() + index_to_position(&i, left.strides())];
        let b = right.storage()[right.offset() + index_to_position(&j, right.strides())];
        results.push(f(a, b));
    }
    TensorData::new(results, shape)
}

pub fn reduce<T: Copy, A: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: A,
    f: impl Fn(A, T) -> A,
) -> TensorData<A> {
    use crate::tensor_data::index_to_position;

    let mut shape = x.shape().to_vec();
    shape[axis] = 1;
    let mut results = Vec::new();
    for ordinal in 0..shape.iter().product() {
        let mut index = vec![0; x.dims()];
        to_index(ordinal, &shape, &mut index);
        let first = x.offset() + index_to_position(&index, x.strides());
        let mut result = start;
        for step in 0..x.shape()[axis] {
            result = f(result, x.storage()[first + step * x.strides()[axis]]);
        }
        results.push(result);
    }
    TensorData::new(results, shape).unwrap()
}
