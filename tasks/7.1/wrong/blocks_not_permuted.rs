//! Mistake: permutes the shape alone
//! Message: and in the block shape

impl ArrayGrid {
    pub fn permuted(&self, order: &[usize]) -> ArrayGrid {
        let pick = |sides: &[usize]| order.iter().map(|&axis| sides[axis]).collect();
        ArrayGrid {
            shape: pick(&self.shape),
            block_shape: self.block_shape.clone(),
            dtype: self.dtype,
        }
    }
}
