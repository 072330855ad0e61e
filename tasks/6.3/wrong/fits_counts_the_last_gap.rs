//! Mistake: leaves room for a whole stride after the last block starts
//! Message: no gap after it

impl SlabAxis {
    pub fn fits(&self, extent: usize) -> bool {
        if self.stride == 0 {
            return false;
        }
        if self.count == 0 || self.block == 0 {
            return true;
        }
        if self.count > 1 && self.block > self.stride {
            return false;
        }
        let start = self.offset as u128 + self.count as u128 * self.stride as u128;
        start <= extent as u128
    }
}
