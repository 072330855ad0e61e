//! Written by a model from the book alone, with no sight of the reference.

fn clipped(shape: &[usize], block_shape: &[usize]) -> Vec<usize> {
    shape
        .iter()
        .zip(block_shape)
        .map(|(&a, &b)| a.min(b))
        .collect()
}

impl ArrayGrid {
    fn block_shape_at(&self, entry: &[usize]) -> Vec<usize> {
        self.slices(entry).iter().map(|r| r.len()).collect()
    }

    fn permuted(&self, order: &[usize]) -> ArrayGrid {
        ArrayGrid {
            shape: order.iter().map(|&i| self.shape[i]).collect(),
            block_shape: order.iter().map(|&i| self.block_shape[i]).collect(),
            dtype: self.dtype,
        }
    }

    fn broadcast(&self, other: &ArrayGrid) -> Result<ArrayGrid, GridError> {
        let shape = shape_broadcast(&self.shape, &other.shape)?;
        let n = shape.len();
        let mut sides = Vec::new();
        for i in 0..n {
            let back = n - i;
            if back <= self.shape.len() && self.shape[self.shape.len() - back] == shape[i] {
                sides.push(self.block_shape[self.shape.len() - back]);
            } else {
                sides.push(other.block_shape[other.shape.len() - back]);
            }
        }
        ArrayGrid::new(shape, sides, self.dtype)
    }
}
