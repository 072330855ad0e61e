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
    pub size: usize,
    /// The length of a whole run.
    pub row: usize,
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

    /// Covers the elements numbered `ordinals` with runs. `visit` gets the part of that range which
    /// a run covers, counted from the range's start, and where the run begins in each storage.
    pub fn runs(&self, ordinals: Range<usize>, visit: &mut dyn FnMut(Range<usize>, [usize; N])) {
        let (mut rows, mut column) = (ordinals.start / self.row, ordinals.start % self.row);
        let mut counters: Dims = smallvec![0; self.outer.len()];
        for (counter, (size, _)) in counters.iter_mut().zip(&self.outer).rev() {
            (*counter, rows) = (rows % size, rows / size);
        }
        let mut done = 0;
        while done < ordinals.len() {
            let starts = std::array::from_fn(|array| {
                let axes = counters.iter().zip(&self.outer);
                let row_start: usize = axes.map(|(count, (_, by))| count * by[array]).sum();
                self.offsets[array] + row_start + column * self.steps[array]
            });
            let length = (self.row - column).min(ordinals.len() - done);
            visit(done..done + length, starts);
            (done, column) = (done + length, 0);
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
        self.runs(0..self.size, &mut |run, starts| {
            for i in 0..run.len() {
                visit(std::array::from_fn(|a| starts[a] + i * self.steps[a]));
            }
        });
    }
}
