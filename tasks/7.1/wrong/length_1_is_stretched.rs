//! Mistake: takes every axis of length 1 to be stretched
//! Message: wherever its length is already the result's

impl ArrayGrid {
    pub fn broadcast(&self, other: &ArrayGrid) -> Result<ArrayGrid, GridError> {
        let shape = shape_broadcast(&self.shape, &other.shape)?;
        let side = |back: usize| match self.shape.len().checked_sub(back) {
            Some(own) if self.shape[own] != 1 => self.block_shape[own],
            _ => other.block_shape[other.shape.len() - back],
        };
        let sides: Vec<usize> = (1..=shape.len()).rev().map(side).collect();
        ArrayGrid::new(&shape, sides, self.dtype)
    }
}
