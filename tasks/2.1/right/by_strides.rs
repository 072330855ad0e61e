//! Plain loops, and an index found from the front by dividing by row-major strides.

pub fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    let mut position = 0;
    for axis in 0..index.len() {
        position += index[axis] * strides[axis];
    }
    position
}

pub fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {
    for (axis, stride) in super::strides_from_shape(shape).into_iter().enumerate() {
        index[axis] = ordinal / stride % shape[axis];
    }
}
