//! Mistake: takes the larger of the two sides
//! Message: take this grid's side

impl ArrayGrid {
    pub fn broadcast(&self, other: &ArrayGrid) -> Result<ArrayGrid, GridError> {
        let shape = shape_broadcast(&self.shape, &other.shape)?;
        let side = |axis: usize| {
            let unstretched = [self, other].into_iter().filter_map(|grid| {
                let own = (axis + grid.shape.len()).checked_sub(shape.len())?;
                (grid.shape[own] == shape[axis]).then(|| grid.block_shape[own])
            });
            unstretched
                .max()
                .expect("each length of the result is one of the operands'")
        };
        let block_shape: Vec<usize> = (0..shape.len()).map(side).collect();
        ArrayGrid::new(&shape, block_shape, self.dtype)
    }
}
