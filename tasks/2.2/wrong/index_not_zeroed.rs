//! Mistake: drops the added axes and does nothing more
//! Message: size is 1 in `shape` gets index 0

pub fn broadcast_index(big_index: &[usize], shape: &[usize], index: &mut [usize]) {
    index.copy_from_slice(&big_index[big_index.len() - shape.len()..]);
}
