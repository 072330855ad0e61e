//! Mistake: compares the block with the stride even if there is one block
//! Message: nothing to overlap

impl SlabAxis {
    pub fn fits(&self, extent: usize) -> bool {
        if self.stride == 0 {
            return false;
        }
        if self.count == 0 || self.block == 0 {
            return true;
        }
        if self.block > self.stride {
            return false;
        }
        let start = self.offset as u128 + (self.count - 1) as u128 * self.stride as u128;
        start + self.block as u128 <= extent as u128
    }
}
