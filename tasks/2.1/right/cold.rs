//! Written by a model from the book alone, with no sight of the reference.

fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    index.iter().zip(strides).map(|(i, s)| i * s).sum()
}

impl TensorData {
    fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let shape: Vec<usize> = order.iter().map(|&a| self.shape()[a]).collect();
        let strides: Vec<usize> = order.iter().map(|&a| self.strides()[a]).collect();
        self.restride(&shape, &strides, self.offset())
    }
}
