//! Mistake: counts every block as a whole one
//! Message: a ragged block is smaller

impl DeviceGrid {
    pub fn loads(&self, grid: &ArrayGrid) -> Vec<usize> {
        let (mut loads, grid_shape) = (vec![0; self.devices().len()], grid.grid_shape());
        for entry in grid.entries() {
            let rank = self.rank_of(&entry, &grid_shape);
            let size: usize = grid.block_shape().iter().product();
            loads[rank.expect("the entry is the grid's own")] += size * grid.dtype().bytes();
        }
        loads
    }
}
