//! Mistake: builds the result from the last axis, and leaves it so
//! Message: reverse order

pub fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    let (mut a, mut b) = (left.to_vec(), right.to_vec());
    while a.len() < b.len() {
        a.insert(0, 1);
    }
    while b.len() < a.len() {
        b.insert(0, 1);
    }
    let mut shape = Vec::new();
    for axis in (0..a.len()).rev() {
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
