//! Mistake: counts devices in column-major order
//! Message: as for a row-major array

impl DeviceGrid {
    pub fn rank_of(&self, entry: &[usize], grid_shape: &[usize]) -> Result<usize, GridError> {
        let place = self.place(entry, grid_shape)?;
        let axes = place.iter().zip(self.shape());
        Ok(axes
            .rev()
            .fold(0, |rank, (position, devices)| rank * devices + position))
    }
}
