//! Uses the functions of module 2 to find each matrix, and rayon without `fill`.

pub fn matrix_at<'a, T: Element>(x: &'a TensorData<T>, batch_index: &[usize]) -> Matrix<'a, T> {
    let (rows, shape, strides) = (x.dims() - 2, x.shape(), x.strides());
    let mut index = vec![0; x.dims()];
    crate::tensor_data::broadcast_index(batch_index, &shape[..rows], &mut index[..rows]);
    let storage = &x.storage()[x.index(&index).unwrap()..];
    Matrix::new(
        storage,
        [shape[rows], shape[rows + 1]],
        [strides[rows], strides[rows + 1]],
    )
}

pub fn matmul<T: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    multiply: &Multiply<T>,
) -> Result<TensorData<T>, IndexingError> {
    use rayon::prelude::*;

    let (a, b) = (left.dims() - 2, right.dims() - 2);
    let (m, k, n) = (left.shape()[a], left.shape()[a + 1], right.shape()[b + 1]);
    let batch = shape_broadcast(&left.shape()[..a], &right.shape()[..b])?;
    let mut results = vec![T::default(); batch.iter().product::<usize>() * m * n];
    if k > 0 && !results.is_empty() {
        let products = results.par_chunks_mut(m * n).enumerate();
        products
            .with_min_len((MULTIPLY_ADDS / (m * k * n)).max(1))
            .for_each(|(number, product)| {
                let mut index = vec![0; batch.len()];
                to_index(number, &batch, &mut index);
                multiply(&matrix_at(left, &index), &matrix_at(right, &index), product);
            });
    }
    TensorData::new(results, [batch, vec![m, n]].concat())
}
