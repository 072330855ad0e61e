//! Mistake: gives each device a whole number of blocks, rounded up
//! Message: multiply the entry by the devices first

pub fn packed(entry: &[usize], grid_shape: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let along = |(axis, &devices): (usize, &usize)| match entry.get(axis) {
        Some(&position) => position / grid_shape[axis].div_ceil(devices),
        None => 0,
    };
    device_shape.iter().enumerate().map(along).collect()
}
