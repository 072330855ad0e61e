//! Mistake: sends old axis i to place order[i]
//! Message: inverse permutation

impl<T: Copy> TensorData<T> {
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let (mut shape, mut strides) = (self.shape().to_vec(), self.strides().to_vec());
        for (axis, &place) in order.iter().enumerate() {
            shape[place] = self.shape()[axis];
            strides[place] = self.strides()[axis];
        }
        self.restride(&shape, &strides, self.offset())
    }
}
