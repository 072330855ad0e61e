//! Mistake: applies the inverse of the permutation
//! Message: is axis order[i]

impl ArrayGrid {
    pub fn permuted(&self, order: &[usize]) -> ArrayGrid {
        let mut grid = self.clone();
        for (i, &axis) in order.iter().enumerate() {
            grid.shape[axis] = self.shape[i];
            grid.block_shape[axis] = self.block_shape[i];
        }
        grid
    }
}
