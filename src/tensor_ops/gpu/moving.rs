//! Operations that move elements: by an index, into a larger array, or under a window.

use super::GpuArray;
use super::bounds::Interval;
use super::reduce::counting;
use crate::tensor_data::{Layout, strides_from_shape};
use crate::tensor_ops::Window;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{GROUP, Launch, Program, Strided};

/// About how many threads it takes to keep a GPU busy.
const BUSY: usize = 4096;
/// The most places of an index that a thread of one kernel goes through.
const LONGEST_WALK: usize = 16384;
/// A word that WGSL skips in a struct, so that the vector after it is aligned.
const PADDING: usize = 0;

impl GpuArray {
    pub(super) fn gather(&self, axis: usize, index: &Self) -> Result<Self, i64> {
        let legal = Interval {
            low: 0.0,
            high: self.shape()[axis] as f64 - 1.0,
        };
        if index.size() > 0 && !index.bounds.within(legal) {
            let found = Interval::measure(index);
            if !found.within(legal) {
                return Err(if found.low < 0.0 {
                    found.low
                } else {
                    found.high
                } as i64);
            }
        }
        let (strides, offset) = (self.layout.strides(), self.layout.offset());
        let slices = replaced(strides, axis, 0);
        let program = Program::new("gather", [include_str!("kernels/gather.wgsl"), ""]);
        let launch = Launch::each(
            program,
            index.shape(),
            [Strided(&slices, offset), Strided::of(&index.layout)],
            [strides[axis]],
        );
        Ok(Self::blank(index.shape(), self.dtype, self.bounds).filled(launch, &[self, index]))
    }

    pub(super) fn scatter_add(&self, axis: usize, index: &Self, shape: &[usize]) -> Self {
        let mut totals = self.full_like(shape, 0.0);
        if index.size() == 0 {
            return totals;
        }
        totals.bounds = Interval::of_result([self], |[x]| x.summed(index.shape()[axis]));
        let program = Program::new(
            "scatter_add",
            [include_str!("kernels/scatter_add.wgsl"), ""],
        );
        let (strides, slice_shape) = (strides_from_shape(shape), replaced(index.shape(), axis, 1));
        let slices = index.size() / index.shape()[axis];
        let bands = (BUSY / slices).clamp(1, shape[axis].min(index.shape()[axis]));
        for first in (0..index.shape()[axis]).step_by(LONGEST_WALK) {
            let [values, index] = [self, index].map(|x| x.narrowed(axis, first, LONGEST_WALK));
            let layouts = [
                Strided::of(&values.layout),
                Strided::of(&index.layout),
                Strided(&strides, 0),
            ];
            let [a, b, c] = layouts.map(|layout| layout.0[axis]);
            let sizes = [slices, bands, index.shape()[axis], PADDING, a, b, c];
            let launch = Launch::new(
                program,
                (slices * bands).div_ceil(GROUP),
                totals.size(),
                sizes,
            );
            totals = totals.filled(launch.walking(&slice_shape, layouts), &[&values, &index]);
        }
        totals
    }

    pub(super) fn place(
        parts: &[(&Self, usize)],
        axis: usize,
        step: usize,
        shape: &[usize],
    ) -> Self {
        let covered = parts
            .iter()
            .map(|(part, _)| part.shape()[axis])
            .sum::<usize>()
            == shape[axis];
        let mut whole = match covered {
            true => Self::blank(shape, parts[0].0.dtype, parts[0].0.bounds),
            false => parts[0].0.full_like(shape, 0.0),
        };
        let dense = strides_from_shape(shape);
        let strides = replaced(&dense, axis, dense[axis].saturating_mul(step));
        let program = Program::new("place", [include_str!("kernels/place.wgsl"), ""]);
        for &(part, start) in parts {
            let layouts = [
                Strided::of(&part.layout),
                Strided(&strides, start * dense[axis]),
            ];
            whole.bounds = whole.bounds.with(part.bounds);
            whole = whole.filled(Launch::each(program, part.shape(), layouts, []), &[part]);
        }
        whole
    }

    /// The windows are a view of the image, so a copy of that view unrolls them.
    pub(super) fn im2col(&self, window: Window) -> Self {
        let (batch, &image) = self.shape().split_last_chunk().expect("it has two axes");
        let (outer, &pixel) = self
            .layout
            .strides()
            .split_last_chunk::<2>()
            .expect("it has two axes");
        let shape = [batch, &window.size, &window.places(image)].concat();
        let [taps, places] = [window.dilation, window.stride]
            .map(|steps| [0, 1].map(|a| steps[a].saturating_mul(pixel[a])));
        let windows = Layout::new(
            &shape,
            &[outer, &taps, &places].concat(),
            self.layout.offset(),
        );
        self.viewed(windows.expect("the window fits"))
            .converted(self.dtype)
    }

    pub(super) fn col2im(&self, window: Window, image: [usize; 2]) -> Self {
        let batch = &self.shape()[..self.shape().len() - 4];
        let (shape, places) = ([batch, &image].concat(), window.places(image));
        // A step past the whole image is never taken, and may be too large for a kernel.
        let [stride, dilation] =
            [window.stride, window.dilation].map(|steps| [0, 1].map(|a| steps[a].min(image[a])));
        let ([a, b], [c, d], [e, f], [g, h]) = (window.size, places, stride, dilation);
        let sizes = [PADDING, a, b, c, d, e, f, g, h];
        let columns = self.dense();
        let starts = [&columns.layout.strides()[..batch.len()], &[0, 0]].concat();
        let [row, column] = [0, 1].map(|a| counting(&shape, batch.len() + a));
        let program = Program::new("col2im", [include_str!("kernels/col2im.wgsl"), ""]);
        let launch = Launch::each(
            program,
            &shape,
            [&starts, &row, &column].map(|strides| Strided(strides, 0)),
            sizes,
        );
        Self::blank(&shape, self.dtype, Interval::UNUSED).filled(launch, &[&columns])
    }
}
