//! Mistake: gives each input an index as long as the result's.
//! Message: an index has the wrong length

pub fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let mut results = Vec::new();
    let mut index = vec![0; shape.len()];
    let (mut a, mut b) = (index.clone(), index.clone());
    for ordinal in 0..shape.iter().product() {
        to_index(ordinal, &shape, &mut index);
        broadcast_index(&index, left.shape(), &mut a);
        broadcast_index(&index, right.shape(), &mut b);
        results.push(f(left.get(&a)?, right.get(&b)?));
    }
    TensorData::new(results, shape)
}
