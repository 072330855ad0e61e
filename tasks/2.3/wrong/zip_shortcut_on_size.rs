//! Mistake: skips broadcasting when the inputs have equally many elements
//! Message: either input may be stretched

pub fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    use crate::tensor_data::index_to_position;

    let shape = shape_broadcast(left.shape(), right.shape())?;
    if left.size() == right.size() {
        let pairs = left.to_vec().into_iter().zip(right.to_vec());
        return TensorData::new(pairs.map(|(a, b)| f(a, b)).collect(), shape);
    }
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
