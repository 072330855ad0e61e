//! Mistake: makes both inputs contiguous first
//! Message: borrow the inputs' own storage

pub fn matmul<T: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    multiply: &Multiply<T>,
) -> Result<TensorData<T>, IndexingError> {
    let (left_batch, &[m, k]) = left.shape().split_last_chunk().expect("it has two axes");
    let (right_batch, &[_, n]) = right.shape().split_last_chunk().expect("it has two axes");
    let batch = shape_broadcast(left_batch, right_batch)?;
    let shape = [&batch[..], &[m, n]].concat();
    if left.size() == 0 || right.size() == 0 {
        return TensorData::new(vec![T::default(); shape.iter().product()], shape);
    }
    let left = &TensorData::new(left.to_vec(), left.shape())?;
    let right = &TensorData::new(right.to_vec(), right.shape())?;
    let matrices_in_piece = MULTIPLY_ADDS.div_ceil((m * n).saturating_mul(k));
    Ok(fill(
        &shape,
        matrices_in_piece * m * n,
        &|first, results| {
            let mut index = vec![0; batch.len()];
            for (ordinal, product) in (first / (m * n)..).zip(results.chunks_mut(m * n)) {
                to_index(ordinal, &batch, &mut index);
                multiply(&matrix_at(left, &index), &matrix_at(right, &index), product);
            }
        },
    ))
}
