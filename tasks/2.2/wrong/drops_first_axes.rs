//! Mistake: stops when the shorter shape runs out
//! Message: keeps the first axes of the longer

pub fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    let dims = left.len().min(right.len());
    let (a, b) = (&left[left.len() - dims..], &right[right.len() - dims..]);
    let mut shape = Vec::new();
    for axis in 0..a.len() {
        if a[axis] == b[axis] || b[axis] == 1 {
            shape.push(a[axis]);
        } else if a[axis] == 1 {
            shape.push(b[axis]);
        } else {
            return Err(IndexingError::CannotBroadcast {
                left: left.to_vec(),
                right: right.to_vec(),
            });
        }
    }
    Ok(shape)
}
