//! Visiting the elements of several arrays together, without index arithmetic for each.
//!
//! Axes are merged where the strides allow, so a contiguous array of any rank is one long row. That
//! leaves *runs* along the last merged axis, and a walk counts through the others like an odometer.

use smallvec::SmallVec;

use crate::tensor_data::merge_axes;

struct WalkAxis<const N: usize> {
    size: usize,
    strides: [usize; N],
    index: usize,
}

/// The positions in `N` storages of each index of some axes, in row-major order.
///
/// It divides only when it is made.
pub(crate) struct Walk<const N: usize> {
    /// The innermost first.
    axes: SmallVec<[WalkAxis<N>; 4]>,
    /// Those of the index that it has reached.
    pub positions: [usize; N],
}

impl<const N: usize> Walk<N> {
    /// A walk that has reached `ordinal`. Each of `axes` is a size and strides, the innermost first.
    #[inline]
    pub fn new(
        axes: impl Iterator<Item = (usize, [usize; N])>,
        mut positions: [usize; N],
        mut ordinal: usize,
    ) -> Self {
        let reach = |(size, strides): (usize, [usize; N])| {
            let index = ordinal % size;
            ordinal /= size;
            positions = std::array::from_fn(|a| positions[a] + index * strides[a]);
            WalkAxis {
                size,
                strides,
                index,
            }
        };
        let axes = axes.map(reach).collect();
        Self { axes, positions }
    }

    /// Moves to the next index, or from the last to the first.
    #[inline]
    pub fn advance(&mut self) {
        let at = &mut self.positions;
        for axis in &mut self.axes {
            if axis.index + 1 < axis.size {
                axis.index += 1;
                *at = std::array::from_fn(|a| at[a] + axis.strides[a]);
                return;
            }
            *at = std::array::from_fn(|a| at[a] - axis.index * axis.strides[a]);
            axis.index = 0;
        }
    }
}

/// Where each run starts, in `N` arrays of one shape.
pub(crate) struct Runs<const N: usize> {
    starts: Walk<N>,
    left: usize,
    /// How many elements each run has: at least 1.
    pub length: usize,
    /// How far apart, in each array, the elements of a run are.
    pub steps: [usize; N],
}

impl<const N: usize> Runs<N> {
    pub fn new(shape: &[usize], strides: [&[usize]; N], offsets: [usize; N]) -> Self {
        Self::with_steps(shape, strides, offsets, |_| true)
    }

    /// The longest runs whose steps are `allowed`. At worst, each is one element with steps of 1.
    pub fn with_steps(
        shape: &[usize],
        strides: [&[usize]; N],
        offsets: [usize; N],
        allowed: fn([usize; N]) -> bool,
    ) -> Self {
        let size: usize = shape.iter().product();
        let mut axes = match size {
            0 => SmallVec::new(),
            _ => merge_axes(shape, strides),
        };
        let (length, steps) = match axes.last() {
            Some(&(_, steps)) if allowed(steps) => axes.remove(axes.len() - 1),
            _ => (1, [1; N]),
        };
        Self {
            starts: Walk::new(axes.into_iter().rev(), offsets, 0),
            left: size / length,
            length,
            steps,
        }
    }

    /// Calls `visit` with the positions of each element in turn.
    pub fn each_element(self, mut visit: impl FnMut([usize; N])) {
        let (length, steps) = (self.length, self.steps);
        for starts in self {
            for i in 0..length {
                visit(std::array::from_fn(|a| starts[a] + i * steps[a]));
            }
        }
    }
}

impl<const N: usize> Iterator for Runs<N> {
    type Item = [usize; N];

    #[inline]
    fn next(&mut self) -> Option<[usize; N]> {
        self.left = self.left.checked_sub(1)?;
        let starts = self.starts.positions;
        self.starts.advance();
        Some(starts)
    }
}
