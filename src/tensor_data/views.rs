//! Views: new shapes, strides and offsets over the same storage.

use std::ops::Range;

use smallvec::smallvec;

use super::shape::row_major;
use super::{Dims, IndexingError, TensorData, checked_size, merge_axes};

impl<T: Copy> TensorData<T> {
    /// A view with two axes exchanged.
    ///
    /// # Errors
    ///
    /// If either axis does not exist.
    pub fn transpose(&self, first: usize, second: usize) -> Result<Self, IndexingError> {
        self.axis_size(first.max(second))?;
        let mut order: Dims = (0..self.dims()).collect();
        order.swap(first, second);
        self.permute(&order)
    }

    /// A view of every `step`-th element of `range` along `axis`.
    ///
    /// # Errors
    ///
    /// If the axis does not exist, the range runs backward or past its end, or the step is 0.
    pub fn slice(
        &self,
        axis: usize,
        range: Range<usize>,
        step: usize,
    ) -> Result<Self, IndexingError> {
        let (Range { start, end }, size) = (range, self.axis_size(axis)?);
        if start > end || end > size {
            return Err(IndexingError::BadRange { start, end, size });
        }
        if step == 0 {
            return Err(IndexingError::ZeroStep);
        }
        let (mut shape, mut strides) = self.layout();
        // These saturate only where the result is never used: on an axis of one element or none.
        let offset = start.saturating_mul(strides[axis]);
        strides[axis] = strides[axis].saturating_mul(step);
        shape[axis] = (end - start).div_ceil(step);
        self.restride(&shape, &strides, self.offset().saturating_add(offset))
    }

    /// A view of the windows of `size` elements that start every `step` along `axis`.
    ///
    /// `axis` then counts windows, and a new last axis runs inside each. A tail too short for a
    /// window is left out.
    ///
    /// # Errors
    ///
    /// If the axis does not exist or is shorter than a window, or the step is 0.
    pub fn windows(&self, axis: usize, size: usize, step: usize) -> Result<Self, IndexingError> {
        let first = self.slice(axis, 0..size, step)?;
        let (mut shape, mut strides) = first.layout();
        shape[axis] = (self.shape()[axis] - size) / step + 1;
        shape.push(size);
        strides.push(self.strides()[axis]);
        self.restride(&shape, &strides, self.offset())
    }

    /// A view broadcast to `target`: new axes and those of size 1 repeat, with a stride of 0.
    ///
    /// # Errors
    ///
    /// If `target` has fewer axes, or changes a size other than 1.
    pub fn expand(&self, target: &[usize]) -> Result<Self, IndexingError> {
        let error = || IndexingError::CannotExpand {
            shape: self.shape().to_vec(),
            target: target.to_vec(),
        };
        let added = target.len().checked_sub(self.dims()).ok_or_else(error)?;
        let mut strides: Dims = smallvec![0; target.len()];
        for (axis, &size) in self.shape().iter().enumerate() {
            if size == target[added + axis] {
                strides[added + axis] = self.strides()[axis];
            } else if size != 1 {
                return Err(error());
            }
        }
        self.restride(target, &strides, self.offset())
    }

    /// A view of the same elements in the same row-major order under another shape, or `None` if
    /// no strides can give that.
    ///
    /// # Errors
    ///
    /// If `shape` holds a different number of elements.
    pub fn view(&self, shape: &[usize]) -> Result<Option<Self>, IndexingError> {
        let elements = self.size();
        if checked_size(shape)? != elements {
            let shape = shape.to_vec();
            return Err(IndexingError::WrongSize { shape, elements });
        }
        let mut strides = row_major(shape);
        if !self.is_contiguous() {
            // Each merged axis is evenly spaced, so it can be cut up; no new axis can span two.
            let mut runs = merge_axes(self.shape(), [self.strides()]);
            for axis in (0..shape.len()).rev().filter(|&axis| shape[axis] != 1) {
                match runs.pop() {
                    Some((length, [stride])) if length % shape[axis] == 0 => {
                        strides[axis] = stride;
                        if length > shape[axis] {
                            runs.push((length / shape[axis], [stride * shape[axis]]));
                        }
                    }
                    _ => return Ok(None),
                }
            }
        }
        self.restride(shape, &strides, self.offset()).map(Some)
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

    fn axis_size(&self, axis: usize) -> Result<usize, IndexingError> {
        let size = self.shape().get(axis).copied();
        size.ok_or_else(|| IndexingError::NoSuchAxis {
            axis,
            shape: self.shape().to_vec(),
        })
    }

    fn layout(&self) -> (Dims, Dims) {
        (self.shape().into(), self.strides().into())
    }
}
