//! Mistake: reads the first entries of the big index
//! Message: lines up with the end of `big_index`

pub fn broadcast_index(big_index: &[usize], shape: &[usize], index: &mut [usize]) {
    for axis in 0..shape.len() {
        index[axis] = if shape[axis] == 1 { 0 } else { big_index[axis] };
    }
}
