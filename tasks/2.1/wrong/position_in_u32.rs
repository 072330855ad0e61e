//! Mistake: adds up the position in a 32-bit integer.
//! Message: smaller integers overflow

pub fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    let mut position = 0;
    for axis in 0..index.len() {
        position += (index[axis] * strides[axis]) as u32;
    }
    position as usize
}
