//! Mistake: moves the last axis into the gap
//! Message: keep the others in order

impl ArrayGrid {
    pub fn reduced(&self, axis: usize) -> ArrayGrid {
        let mut grid = self.clone();
        grid.shape.swap_remove(axis);
        grid.block_shape.swap_remove(axis);
        grid
    }
}
