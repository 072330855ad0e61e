//! Mistake: panics on an entry out of range
//! Message: pass on the error

impl DeviceGrid {
    pub fn rank_of(&self, entry: &[usize], grid_shape: &[usize]) -> Result<usize, GridError> {
        let place = self.place(entry, grid_shape).unwrap();
        let axes = place.iter().zip(self.shape());
        Ok(axes.fold(0, |rank, (position, devices)| rank * devices + position))
    }
}
