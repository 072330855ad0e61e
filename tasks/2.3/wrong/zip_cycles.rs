//! Mistake: repeats the shorter list of elements end to end
//! Message: its own `broadcast_index`

pub fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let (a, b) = (left.to_vec(), right.to_vec());
    let results = (0..shape.iter().product()).map(|i: usize| f(a[i % a.len()], b[i % b.len()]));
    TensorData::new(results.collect(), shape)
}
