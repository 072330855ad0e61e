//! What several of my tasks share.

use super::{Tensor, pool};

pub(super) fn extra_axes(grad: &Tensor, shape: &[usize]) -> usize {
    pool::rank_of(grad) - shape.len()
}

/// Sizes by name.
pub trait Sizes {
    fn along(&self, axis: usize) -> usize;
}

impl Sizes for Tensor {
    fn along(&self, axis: usize) -> usize {
        self.shape()[axis]
    }
}
