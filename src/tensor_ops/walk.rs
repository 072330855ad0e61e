//! Visiting the elements of several arrays together, without index arithmetic for each.
//!
//! Axes are merged where the strides allow, so a contiguous array of any rank is one long row. The
//! walk hands out *runs* along the last merged axis, and counts through the others like an odometer.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::tensor_data::{Dims, merge_axes};

/// A walk, in row-major order, over `N` arrays of one shape.
pub(super) struct Walk<const N: usize> {
    outer: SmallVec<[(usize, [usize; N]); 4]>,
    offsets: [usize; N],
    /// The number of elements in all.
    size: usize,
    /// The length of a run.
    row: usize,
    /// How far apart, in each array, the elements of a run are.
    pub steps: [usize; N],
}

impl<const N: usize> Walk<N> {
    pub fn new(shape: &[usize], strides: [&[usize]; N], offsets: [usize; N]) -> Self {
        let size = shape.iter().product();
        let mut outer = match size {
            0 => SmallVec::new(),
            _ => merge_axes(shape, strides),
        };
        let (row, steps) = outer.pop().unwrap_or((1, [1; N]));
        Self {
            outer,
            offsets,
            size,
            row,
            steps,
        }
    }

    /// Calls `visit` with the ordinals of each run in turn, and where it begins in each storage.
    pub fn runs(&self, visit: &mut dyn FnMut(Range<usize>, [usize; N])) {
        let mut counters: Dims = smallvec![0; self.outer.len()];
        for first in (0..self.size).step_by(self.row) {
            let starts = std::array::from_fn(|array| {
                let axes = counters.iter().zip(&self.outer);
                let row_start: usize = axes.map(|(count, (_, by))| count * by[array]).sum();
                self.offsets[array] + row_start
            });
            visit(first..first + self.row, starts);
            for (counter, (size, _)) in counters.iter_mut().zip(&self.outer).rev() {
                *counter += 1;
                if *counter < *size {
                    break;
                }
                *counter = 0;
            }
        }
    }

    /// Calls `visit` with the positions of each element in turn.
    pub fn for_each(&self, mut visit: impl FnMut([usize; N])) {
        self.runs(&mut |run, starts| {
            for i in 0..run.len() {
                visit(std::array::from_fn(|a| starts[a] + i * self.steps[a]));
            }
        });
    }
}
