//! Mistake: divides in floating point
//! Message: from floats

pub fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {
    let mut rest = ordinal as f64;
    for axis in (0..shape.len()).rev() {
        let size = shape[axis] as f64;
        index[axis] = (rest % size) as usize;
        rest = (rest / size).floor();
    }
}
