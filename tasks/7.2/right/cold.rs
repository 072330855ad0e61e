//! Written by a model from the book alone, with no sight of the reference.

fn cyclic(entry: &[usize], device_shape: &[usize]) -> Vec<usize> {
    (0..device_shape.len())
        .map(|i| entry.get(i).map_or(0, |e| e % device_shape[i]))
        .collect()
}

fn packed(entry: &[usize], grid_shape: &[usize], device_shape: &[usize]) -> Vec<usize> {
    (0..device_shape.len())
        .map(|i| match entry.get(i) {
            Some(&e) => (e as u128 * device_shape[i] as u128 / grid_shape[i] as u128) as usize,
            None => 0,
        })
        .collect()
}

impl DeviceGrid {
    fn rank_of(&self, entry: &[usize], grid_shape: &[usize]) -> Result<usize, GridError> {
        let place = self.place(entry, grid_shape)?;
        Ok(place
            .iter()
            .zip(self.shape())
            .fold(0, |rank, (p, n)| rank * n + p))
    }

    fn loads(&self, grid: &ArrayGrid) -> Vec<usize> {
        let mut loads = vec![0; self.devices().len()];
        for entry in grid.entries() {
            let rank = self.rank_of(&entry, &grid.grid_shape()).unwrap();
            loads[rank] +=
                grid.block_shape_at(&entry).iter().product::<usize>() * grid.dtype().bytes();
        }
        loads
    }
}
