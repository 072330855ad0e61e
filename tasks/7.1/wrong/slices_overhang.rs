//! Mistake: lets the last block run past the array
//! Message: the last stops where the array does

impl ArrayGrid {
    pub fn slices(&self, entry: &[usize]) -> Vec<Range<usize>> {
        self.check(entry);
        let axes = entry.iter().zip(&self.block_shape);
        axes.map(|(i, side)| i * side..(i + 1) * side).collect()
    }
}
