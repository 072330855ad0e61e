//! Mistake: starts from the first axis, which rank 0 lacks
//! Message: there may be none

pub fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    let mut position = index[0] * strides[0];
    for axis in 1..index.len() {
        position += index[axis] * strides[axis];
    }
    position
}
