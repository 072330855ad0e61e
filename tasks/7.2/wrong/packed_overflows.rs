//! Mistake: multiplies in a usize
//! Message: a usize can overflow

pub fn packed(entry: &[usize], grid_shape: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let along = |(axis, &devices): (usize, &usize)| match entry.get(axis) {
        Some(&position) => position * devices / grid_shape[axis],
        None => 0,
    };
    device_shape.iter().enumerate().map(along).collect()
}
