//! Mistake: starts the view at 0
//! Message: keep the array's offset

impl<T: Copy> TensorData<T> {
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape()[axis]).collect();
        let strides: Vec<usize> = order.iter().map(|&axis| self.strides()[axis]).collect();
        self.restride(&shape, &strides, 0)
    }
}
