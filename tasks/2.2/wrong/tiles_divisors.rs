//! Mistake: lets a size stretch to any multiple of itself
//! Message: even if one divides the other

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
        let (small, large) = (a[axis].min(b[axis]), a[axis].max(b[axis]));
        if !large.is_multiple_of(small) {
            return Err(IndexingError::CannotBroadcast {
                left: left.to_vec(),
                right: right.to_vec(),
            });
        }
        shape.push(large);
    }
    Ok(shape)
}
