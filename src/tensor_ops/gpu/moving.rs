//! Operations that move elements: by an index, into a larger array, or under a window.

use super::GpuArray;
use super::bounds::Interval;
use super::reduce::counting;
use crate::tensor_data::{Layout, MAX_DIMS, strides_from_shape};
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{GROUP, Launch, Program, Strided};
use crate::tensor_ops::{Reduction, Window};

/// About how many threads it takes to keep a GPU busy.
const BUSY: usize = 4096;
/// The most places of an index that a thread of one kernel goes through.
const LONGEST_WALK: usize = 16384;
/// The fewest places of an index that are worth a copy of the totals, and the most words of such copies.
const SHORTEST_WALK: usize = 32;
const MOST_COPIED: usize = 1 << 23;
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
        let picked = Self::blank(index.shape(), self.dtype, self.bounds);
        Ok(self.gather_into(picked, axis, index, 0))
    }

    /// Fills in those of `picked` that are in this array, which is the part of a whole from `first`.
    fn gather_into(&self, picked: Self, axis: usize, index: &Self, first: usize) -> Self {
        let (strides, length) = (self.layout.strides(), self.shape()[axis]);
        if length > 1 && index.size() > 0 && !self.fits() {
            let half = length.div_ceil(2);
            return [0, half].into_iter().fold(picked, |picked, start| {
                (self.narrowed(axis, start, half)).gather_into(picked, axis, index, first + start)
            });
        }
        let slices = replaced(strides, axis, 0);
        let launch = Launch::each(
            Program::new("gather", [include_str!("kernels/gather.wgsl"), ""]),
            index.shape(),
            [
                Strided(&slices, self.layout.offset()),
                Strided::of(&index.layout),
            ],
            [strides[axis], first, length],
        );
        picked.filled(launch, &[self, index])
    }

    pub(super) fn scatter_add(&self, axis: usize, index: &Self, shape: &[usize]) -> Self {
        if index.size() == 0 {
            return self.full_like(shape, 0.0);
        }
        let length = index.shape()[axis];
        let bounds = Interval::of_result([self], |[x]| x.summed(length));
        // Each stretch of a long index adds into totals of its own, so that no thread walks it all.
        let copies = (length / SHORTEST_WALK)
            .min(MOST_COPIED / shape.iter().product::<usize>())
            .min((16 * BUSY).div_ceil(index.size() / length));
        let mut totals = if copies < 2 || shape.len() == MAX_DIMS {
            self.added_into(self.full_like(shape, 0.0), axis, index)
        } else {
            let (stretch, rest) = (length / copies, length % copies);
            let cut = |shape: &[usize], last| {
                [&shape[..axis], &[copies, last], &shape[axis + 1..]].concat()
            };
            let [values, places] = [self, index].map(|x| {
                let whole = x.narrowed(axis, 0, length - rest);
                whole.reshaped(&cut(whole.shape(), stretch))
            });
            let zeros = self.full_like(&cut(shape, shape[axis]), 0.0);
            let totals = values.added_into(zeros, axis + 1, &places);
            let totals = totals.reduced(Reduction::Sum, axis).reshaped(shape);
            let [values, places] = [self, index].map(|x| x.narrowed(axis, length - rest, rest));
            values.added_into(totals, axis, &places)
        };
        totals.bounds = bounds;
        totals
    }

    /// Adds these values into `totals`, which is dense and which nothing else holds.
    fn added_into(&self, mut totals: Self, axis: usize, index: &Self) -> Self {
        if index.size() == 0 {
            return totals;
        }
        let shape = &totals.shape().to_vec();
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
            let mut launch = Launch::new(
                program,
                (slices * bands).div_ceil(GROUP),
                totals.size(),
                sizes,
            );
            launch.work *= index.shape()[axis];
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
        if let [(part, _)] = parts
            && part.shape() == shape
        {
            return part.dense();
        }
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
        let alike = parts.chunk_by(|(a, _), (b, _)| a.shape() == b.shape());
        for pair in alike.flat_map(|parts| parts.chunks(2)) {
            let [(x, x_start), (y, y_start)] = [pair[0], pair[pair.len() - 1]];
            let layouts = [
                Strided::of(&x.layout),
                Strided::of(&y.layout),
                Strided(&strides, 0),
            ];
            let starts = [x_start, y_start].map(|start| start * dense[axis]);
            whole.bounds = whole.bounds.with(x.bounds).with(y.bounds);
            whole = whole.filled(Launch::each(program, x.shape(), layouts, starts), &[x, y]);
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
        let columns = self.dense();
        let strides = &columns.layout.strides()[batch.len()..];
        let [rows, across] = [0, 1].map(|a| {
            let taps = [window.size[a], dilation[a], strides[a]];
            let places = [places[a], stride[a], strides[2 + a]];
            if dilation[a] > stride[a] {
                [taps, places]
            } else {
                [places, taps]
            }
        });
        let starts = [&columns.layout.strides()[..batch.len()], &[0, 0]].concat();
        let [row, column] = [0, 1].map(|a| counting(&shape, batch.len() + a));
        let program = Program::new("col2im", [include_str!("kernels/col2im.wgsl"), ""]);
        let mut launch = Launch::each(
            program,
            &shape,
            [&starts, &row, &column].map(|strides| Strided(strides, 0)),
            [PADDING],
        );
        for ([a, c, e], [b, d, f]) in rows.into_iter().zip(across) {
            launch = launch.counting([a, b, c, d, e, f]);
        }
        launch.work *= (window.size[0] * window.size[1]).div_ceil(2);
        Self::blank(&shape, self.dtype, Interval::UNUSED).filled(launch, &[&columns])
    }
}
