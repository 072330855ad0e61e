//! Mistake: takes two arrays that fill their storages to be in row-major order.
//! Message: a transpose fills its storage exactly

pub fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let mut results = Vec::new();
    let count = left.size();
    if left.shape() == right.shape()
        && !left.strides().contains(&0)
        && !right.strides().contains(&0)
        && left.storage().len() == count
        && right.storage().len() == count
    {
        for position in 0..count {
            results.push(f(left.storage()[position], right.storage()[position]));
        }
        return TensorData::new(results, shape);
    }
    let mut index = vec![0; shape.len()];
    let (mut a, mut b) = (vec![0; left.dims()], vec![0; right.dims()]);
    for ordinal in 0..shape.iter().product() {
        to_index(ordinal, &shape, &mut index);
        broadcast_index(&index, left.shape(), &mut a);
        broadcast_index(&index, right.shape(), &mut b);
        results.push(f(left.get(&a)?, right.get(&b)?));
    }
    TensorData::new(results, shape)
}
