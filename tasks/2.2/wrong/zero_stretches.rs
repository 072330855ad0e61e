//! Mistake: lets a size of 0 win against any size
//! Message: 0 is a size like any other

pub fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    let (mut a, mut b) = (left.to_vec(), right.to_vec());
    while a.len() < b.len() {
        a.insert(0, 1);
    }
    while b.len() < a.len() {
        b.insert(0, 1);
    }
    let mut shape = Vec::new();
    for axis in 0..a.len() {
        if a[axis] == 0 || b[axis] == 0 {
            shape.push(0);
        } else if a[axis] == b[axis] || b[axis] == 1 {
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
