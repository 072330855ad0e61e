//! Mistake: pads the shorter shape at its end
//! Message: line up at their last axes

pub fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    let (mut a, mut b) = (left.to_vec(), right.to_vec());
    while a.len() < b.len() {
        a.push(1);
    }
    while b.len() < a.len() {
        b.push(1);
    }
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
