//! Mistake: cuts as the other grid does where both have the length
//! Message: take this grid's side

impl ArrayGrid {
    pub fn broadcast(&self, other: &ArrayGrid) -> Result<ArrayGrid, GridError> {
        let shape = shape_broadcast(&self.shape, &other.shape)?;
        let side = |axis: usize| {
            let unstretched = [other, self].into_iter().find_map(|grid| {
                let own = (axis + grid.shape.len()).checked_sub(shape.len())?;
                (grid.shape[own] == shape[axis]).then(|| grid.block_shape[own])
            });
            unstretched.expect("each length of the result is one of the operands'")
        };
        let block_shape: Vec<usize> = (0..shape.len()).map(side).collect();
        ArrayGrid::new(&shape, block_shape, self.dtype)
    }
}
