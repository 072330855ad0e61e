//! Mistake: takes any entry
//! Message: must check the entry

impl ArrayGrid {
    pub fn slices(&self, entry: &[usize]) -> Vec<Range<usize>> {
        chunk_region(&self.shape, &self.block_shape, entry)
    }
}
