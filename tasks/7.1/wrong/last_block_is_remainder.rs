//! Mistake: takes the remainder for the last block, even when it is 0
//! Message: a whole block if the axis divides exactly

impl ArrayGrid {
    pub fn block_shape_at(&self, entry: &[usize]) -> Vec<usize> {
        self.check(entry);
        let counts = self.grid_shape();
        let side = |axis: usize| match entry[axis] + 1 == counts[axis] {
            true => self.shape[axis] % self.block_shape[axis],
            false => self.block_shape[axis],
        };
        (0..entry.len()).map(side).collect()
    }
}
