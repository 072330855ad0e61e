//! Mistake: gives any view row-major strides, even a transposed one
//! Message: old axes can be joined only if

pub fn reshape_strides(
    shape: &[usize],
    strides: &[usize],
    new_shape: &[usize],
) -> Option<Vec<usize>> {
    Some(crate::tensor_data::strides_from_shape(new_shape))
}
