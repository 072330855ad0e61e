//! Mistake: finds the strides from the last axis, and leaves them in that order
//! Message: from the last new axis

pub fn reshape_strides(
    shape: &[usize],
    strides: &[usize],
    new_shape: &[usize],
) -> Option<Vec<usize>> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for axis in 0..shape.len() {
        let (size, stride) = (shape[axis], strides[axis]);
        if size == 1 {
            continue;
        }
        match runs.last_mut() {
            Some(run) if run.1 == size * stride => *run = (run.0 * size, stride),
            _ => runs.push((size, stride)),
        }
    }
    let mut result = Vec::new();
    let (mut length, mut stride) = (1, 1);
    for &size in new_shape.iter().rev() {
        if length == 1 && size > 1 {
            (length, stride) = runs.pop()?;
        }
        if length % size != 0 {
            return None;
        }
        result.push(stride);
        length /= size;
        stride *= size;
    }
    Some(result)
}
