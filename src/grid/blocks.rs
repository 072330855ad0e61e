//! Where each block of an [`ArrayGrid`] lies, and how the results of operations are cut.

use std::ops::Range;

use super::{ArrayGrid, GridError};
use crate::store::chunks::{chunk_counts, chunk_region};
use crate::tensor_data::shape_broadcast;

/// `block_shape`, with no side longer than the same side of `shape`. The two are equally long.
pub(super) fn clipped(shape: &[usize], block_shape: &[usize]) -> Vec<usize> {
    let axes = shape.iter().zip(block_shape);
    axes.map(|(&length, &side)| side.min(length)).collect()
}

impl ArrayGrid {
    /// How many blocks there are along each axis. An empty axis has none.
    pub fn grid_shape(&self) -> Vec<usize> {
        chunk_counts(&self.shape, &self.block_shape)
    }

    /// The range of each of the array's axes that the block at `entry` covers.
    ///
    /// # Panics
    ///
    /// If the grid has no such entry. Its private method `check` does that, with a clear message.
    pub fn slices(&self, entry: &[usize]) -> Vec<Range<usize>> {
        self.check(entry);
        chunk_region(&self.shape, &self.block_shape, entry)
    }

    /// The index in the array of the block's first element. It panics as [`slices`](Self::slices) does.
    pub fn origin(&self, entry: &[usize]) -> Vec<usize> {
        self.slices(entry).iter().map(|range| range.start).collect()
    }

    /// The shape of the block at `entry`, which may be ragged. It panics as
    /// [`slices`](Self::slices) does.
    pub fn block_shape_at(&self, entry: &[usize]) -> Vec<usize> {
        self.slices(entry).iter().map(Range::len).collect()
    }

    /// How many bytes the array's elements take. Ragged blocks are not padded, and an array with no
    /// axes has one element.
    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.bytes()
    }

    /// The grid of the permuted array: its axis `i` is this one's axis `order[i]`.
    ///
    /// `order` names each axis once.
    pub fn permuted(&self, order: &[usize]) -> ArrayGrid {
        let pick = |sides: &[usize]| order.iter().map(|&axis| sides[axis]).collect();
        ArrayGrid {
            shape: pick(&self.shape),
            block_shape: pick(&self.block_shape),
            dtype: self.dtype,
        }
    }

    /// The grid of a reduction along `axis`, which must exist: the same without that axis.
    pub fn reduced(&self, axis: usize) -> ArrayGrid {
        let mut grid = self.clone();
        grid.shape.remove(axis);
        grid.block_shape.remove(axis);
        grid
    }

    /// The grid of an elementwise operation on this array and `other`. It has this one's type.
    ///
    /// Its shape is the two shapes broadcast together. An axis is cut as this grid cuts it, unless
    /// this array lacks the axis or is stretched along it. Then it is cut as `other` cuts it.
    ///
    /// # Errors
    ///
    /// If the shapes do not broadcast, or [`new`](Self::new) refuses the result.
    pub fn broadcast(&self, other: &ArrayGrid) -> Result<ArrayGrid, GridError> {
        let shape = shape_broadcast(&self.shape, &other.shape)?;
        let side = |axis: usize| {
            let unstretched = [self, other].into_iter().find_map(|grid| {
                let own = (axis + grid.shape.len()).checked_sub(shape.len())?;
                (grid.shape[own] == shape[axis]).then(|| grid.block_shape[own])
            });
            unstretched.expect("each length of the result is one of the operands'")
        };
        let block_shape: Vec<usize> = (0..shape.len()).map(side).collect();
        ArrayGrid::new(&shape, block_shape, self.dtype)
    }
}
