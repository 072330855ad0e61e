//! Mistake: takes the entry as a fraction in floating point
//! Message: floats round

pub fn packed(entry: &[usize], grid_shape: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let along = |(axis, &devices): (usize, &usize)| match entry.get(axis) {
        Some(&position) => (position as f64 / grid_shape[axis] as f64 * devices as f64) as usize,
        None => 0,
    };
    device_shape.iter().enumerate().map(along).collect()
}
