//! Mistake: lines the index up on the left
//! Message: lined up on the right

pub fn matrix_at<'a, T: Element>(x: &'a TensorData<T>, batch_index: &[usize]) -> Matrix<'a, T> {
    let (batch, &shape) = x.shape().split_last_chunk().expect("it has two axes");
    let (batch_strides, &strides) = x.strides().split_last_chunk().expect("it has two axes");
    let own_index = &batch_index[..batch.len()];
    let mut position = x.offset();
    for axis in (0..batch.len()).filter(|&axis| batch[axis] > 1) {
        position += own_index[axis] * batch_strides[axis];
    }
    Matrix::new(&x.storage()[position..], shape, strides)
}
