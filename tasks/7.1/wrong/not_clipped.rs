//! Mistake: keeps a block that is larger than the array
//! Message: take the smaller of the two sides

pub(super) fn clipped(shape: &[usize], block_shape: &[usize]) -> Vec<usize> {
    let _ = shape;
    block_shape.to_vec()
}
