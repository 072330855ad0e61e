//! Mistake: clones the storage
//! Message: builds a new storage

impl<T: Copy> TensorData<T> {
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape()[axis]).collect();
        let strides: Vec<usize> = order.iter().map(|&axis| self.strides()[axis]).collect();
        Self::with_strides(self.storage().to_vec(), shape, strides, self.offset())
    }
}
