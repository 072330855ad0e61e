//! The new shape and strides are pushed in one loop.

impl<T: Copy> TensorData<T> {
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let mut shape = Vec::new();
        let mut strides = Vec::new();
        for &axis in order {
            shape.push(self.shape()[axis]);
            strides.push(self.strides()[axis]);
        }
        self.restride(&shape, &strides, self.offset())
    }
}
