//! Starts from zeros and fills in the shared axes, and ranks by strides.

pub fn cyclic(entry: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let mut place = vec![0; device_shape.len()];
    for axis in 0..entry.len().min(place.len()) {
        place[axis] = entry[axis] % device_shape[axis];
    }
    place
}

impl DeviceGrid {
    pub fn rank_of(&self, entry: &[usize], grid_shape: &[usize]) -> Result<usize, GridError> {
        let place = self.place(entry, grid_shape)?;
        let stride = |axis: usize| self.shape()[axis + 1..].iter().product::<usize>();
        Ok((0..place.len())
            .map(|axis| place[axis] * stride(axis))
            .sum())
    }
}
