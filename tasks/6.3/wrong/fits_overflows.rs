//! Mistake: adds and multiplies unchecked
//! Message: checked_mul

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
        let start = self.offset + (self.count - 1) * self.stride;
        start + self.block <= extent
    }
}
