//! Views: other layouts over the same storage.

use std::ops::Range;

use super::{Dims, IndexingError, TensorData};

impl<T: Copy> TensorData<T> {
    /// A view with two axes exchanged.
    ///
    /// # Errors
    ///
    /// If either axis does not exist.
    pub fn transpose(&self, first: usize, second: usize) -> Result<Self, IndexingError> {
        self.layout().axis_size(first.max(second))?;
        let mut order: Dims = (0..self.dims()).collect();
        order.swap(first, second);
        self.permute(&order)
    }

    /// A view of every `step`-th element of `range` along `axis`, by [`Layout::slice`](super::Layout::slice).
    pub fn slice(
        &self,
        axis: usize,
        range: Range<usize>,
        step: usize,
    ) -> Result<Self, IndexingError> {
        self.viewed(self.layout().slice(axis, range, step)?)
    }

    /// A view of the windows that slide along `axis`, by [`Layout::windows`](super::Layout::windows).
    pub fn windows(&self, axis: usize, size: usize, step: usize) -> Result<Self, IndexingError> {
        self.viewed(self.layout().windows(axis, size, step)?)
    }

    /// A view broadcast to `target`, by [`Layout::expand`](super::Layout::expand).
    pub fn expand(&self, target: &[usize]) -> Result<Self, IndexingError> {
        self.viewed(self.layout().expand(target)?)
    }

    /// A view in another shape, if [`Layout::view`](super::Layout::view) finds one.
    pub fn view(&self, shape: &[usize]) -> Result<Option<Self>, IndexingError> {
        let layout = self.layout().view(shape)?;
        layout.map(|layout| self.viewed(layout)).transpose()
    }

    /// Like [`view`](Self::view), but copies the elements where no view will do.
    ///
    /// # Errors
    ///
    /// If `shape` holds a different number of elements, or there is not enough memory for the copy.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self, IndexingError> {
        match self.view(shape)? {
            Some(view) => Ok(view),
            None => Self::new(self.try_to_vec()?, shape),
        }
    }
}
