//! Does its own arithmetic in loops, and pads the shorter grid to broadcast.

impl ArrayGrid {
    pub fn slices(&self, entry: &[usize]) -> Vec<Range<usize>> {
        self.check(entry);
        let mut slices = Vec::new();
        for axis in 0..entry.len() {
            let start = entry[axis] * self.block_shape[axis];
            slices.push(start..self.shape[axis].min(start + self.block_shape[axis]));
        }
        slices
    }
}

impl ArrayGrid {
    pub fn broadcast(&self, other: &ArrayGrid) -> Result<ArrayGrid, GridError> {
        let shape = shape_broadcast(&self.shape, &other.shape)?;
        let padded = |sides: &[usize]| [&vec![1; shape.len() - sides.len()], sides].concat();
        let (lengths, theirs) = (padded(&self.shape), padded(&other.block_shape));
        let mut sides = padded(&self.block_shape);
        for axis in 0..shape.len() {
            if lengths[axis] != shape[axis] {
                sides[axis] = theirs[axis];
            }
        }
        ArrayGrid::new(&shape, sides, self.dtype)
    }
}
