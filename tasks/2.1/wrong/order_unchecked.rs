//! Mistake: trusts the order
//! Message: check_permutation

impl<T: Copy> TensorData<T> {
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape()[axis]).collect();
        let strides: Vec<usize> = order.iter().map(|&axis| self.strides()[axis]).collect();
        self.restride(&shape, &strides, self.offset())
    }
}
