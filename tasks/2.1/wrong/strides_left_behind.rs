//! Mistake: reorders the shape alone
//! Message: must both be reordered

impl<T: Copy> TensorData<T> {
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape()[axis]).collect();
        self.restride(&shape, self.strides(), self.offset())
    }
}
