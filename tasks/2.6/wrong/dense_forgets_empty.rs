//! Mistake: checks the strides of an array with no elements
//! Message: size of 0 on any axis

pub fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    let row_major = crate::tensor_data::strides_from_shape(shape);
    (0..shape.len()).all(|axis| shape[axis] == 1 || strides[axis] == row_major[axis])
}
