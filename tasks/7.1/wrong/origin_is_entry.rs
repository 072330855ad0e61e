//! Mistake: gives the entry for the origin
//! Message: counted in elements

impl ArrayGrid {
    pub fn origin(&self, entry: &[usize]) -> Vec<usize> {
        self.check(entry);
        entry.to_vec()
    }
}
