//! Mistake: gives the result the shape of the left input
//! Message: either input may be stretched

pub fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    shape_broadcast(left.shape(), right.shape())?;
    let (mut results, mut j) = (Vec::new(), vec![0; right.dims()]);
    for index in left.indices() {
        broadcast_index(&index, right.shape(), &mut j);
        results.push(f(left.get(&index)?, right.get(&j)?));
    }
    TensorData::new(results, left.shape())
}
