//! Mistake: takes the matrices to follow one another, even at a stride of 0
//! Message: a stride of 0

pub fn matrix_at<'a, T: Element>(x: &'a TensorData<T>, batch_index: &[usize]) -> Matrix<'a, T> {
    let (batch, &shape) = x.shape().split_last_chunk().expect("it has two axes");
    let (batch_strides, &strides) = x.strides().split_last_chunk().expect("it has two axes");
    let own_index = &batch_index[batch_index.len() - batch.len()..];
    let mut position = x.offset();
    for axis in (0..batch.len()).filter(|&axis| batch[axis] > 1) {
        position += own_index[axis]
            * match batch_strides[axis] {
                0 => shape[0] * shape[1],
                stride => stride,
            };
    }
    Matrix::new(&x.storage()[position..], shape, strides)
}
