//! Mistake: checks the sizes, then takes the larger
//! Message: sizes 0 and 1 give 0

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
        if a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1 {
            return Err(IndexingError::CannotBroadcast {
                left: left.to_vec(),
                right: right.to_vec(),
            });
        }
        shape.push(a[axis].max(b[axis]));
    }
    Ok(shape)
}
