//! Mistake: takes every remainder from the ordinal itself
//! Message: passes the quotient on

pub fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {
    for axis in 0..shape.len() {
        index[axis] = ordinal % shape[axis];
    }
}
