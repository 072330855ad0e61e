//! Mistake: gives up unless the array is dense
//! Message: need not be dense

pub fn reshape_strides(
    shape: &[usize],
    strides: &[usize],
    new_shape: &[usize],
) -> Option<Vec<usize>> {
    is_dense(shape, strides).then(|| crate::tensor_data::strides_from_shape(new_shape))
}
