//! Mistake: lists every position
//! Message: without visiting the elements

pub fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    use crate::tensor_data::{index_to_position, to_index};

    let size = shape.iter().product();
    let (mut index, mut positions) = (vec![0; shape.len()], Vec::with_capacity(size));
    for ordinal in 0..size {
        to_index(ordinal, shape, &mut index);
        positions.push(index_to_position(&index, strides));
    }
    positions.into_iter().eq(0..size)
}
