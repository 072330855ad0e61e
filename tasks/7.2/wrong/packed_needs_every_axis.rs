//! Mistake: indexes an axis that the entry lacks
//! Message: give 0 for those it lacks

pub fn packed(entry: &[usize], grid_shape: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let along = |(axis, &devices): (usize, &usize)| match Some(&entry[axis]) {
        Some(&position) => (position as u128 * devices as u128 / grid_shape[axis] as u128) as usize,
        None => 0,
    };
    device_shape.iter().enumerate().map(along).collect()
}
