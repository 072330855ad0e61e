//! Mistake: counts with the first axis fastest
//! Message: first axis counts fastest

pub fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {
    let mut rest = ordinal;
    for axis in 0..shape.len() {
        index[axis] = rest % shape[axis];
        rest /= shape[axis];
    }
}
