//! Mistake: counts ragged blocks as whole ones
//! Message: with no padding

impl ArrayGrid {
    pub fn bytes(&self) -> usize {
        let blocks: usize = self.grid_shape().iter().product();
        blocks * self.block_shape.iter().product::<usize>() * self.dtype.bytes()
    }
}
