//! Mistake: stops once nothing is left, and so leaves old entries
//! Message: holding old numbers

pub fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {
    let (mut rest, mut axis) = (ordinal, shape.len());
    while rest > 0 {
        axis -= 1;
        index[axis] = rest % shape[axis];
        rest /= shape[axis];
    }
}
