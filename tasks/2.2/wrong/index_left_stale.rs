//! Mistake: skips a stretched axis, and so leaves its old entry
//! Message: holding old numbers

pub fn broadcast_index(big_index: &[usize], shape: &[usize], index: &mut [usize]) {
    let extra = big_index.len() - shape.len();
    for axis in 0..shape.len() {
        if shape[axis] > 1 {
            index[axis] = big_index[extra + axis];
        }
    }
}
