//! Written by a model from the book alone, with no sight of the reference.

fn matrix_at<'a, T: Element>(x: &'a TensorData<T>, batch_index: &[usize]) -> Matrix<'a, T> {
    use crate::tensor_data::{broadcast_index, index_to_position};
    let (batch, &shape) = x.shape().split_last_chunk().unwrap();
    let (batch_strides, &strides) = x.strides().split_last_chunk().unwrap();
    let mut index = vec![0; batch.len()];
    broadcast_index(batch_index, batch, &mut index);
    let start = x.offset() + index_to_position(&index, batch_strides);
    Matrix::new(&x.storage()[start..], shape, strides)
}

fn matmul<T: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    multiply: &Multiply<T>,
) -> Result<TensorData<T>, IndexingError> {
    let (left_batch, &[m, k]) = left.shape().split_last_chunk().unwrap();
    let (right_batch, &[_, n]) = right.shape().split_last_chunk().unwrap();
    let batch = shape_broadcast(left_batch, right_batch)?;
    let shape = [&batch[..], &[m, n]].concat();
    if left.size() == 0 || right.size() == 0 {
        return TensorData::new(vec![T::default(); shape.iter().product()], shape);
    }
    let products = MULTIPLY_ADDS.div_ceil(m * k * n);
    Ok(fill(&shape, products * m * n, &|first, results| {
        let mut index = vec![0; batch.len()];
        for (i, product) in results.chunks_mut(m * n).enumerate() {
            to_index(first / (m * n) + i, &batch, &mut index);
            multiply(&matrix_at(left, &index), &matrix_at(right, &index), product);
        }
    }))
}
