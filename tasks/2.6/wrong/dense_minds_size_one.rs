//! Mistake: demands a row-major stride even on an axis of size 1
//! Message: axis of size 1

pub fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    if shape.contains(&0) {
        return true;
    }
    strides == crate::tensor_data::strides_from_shape(shape)
}
