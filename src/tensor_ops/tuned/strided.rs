//! Reading any range of an array's elements as plain slices.
//!
//! With its axes merged, an array is a stack of matrices. A long contiguous row is borrowed. Anything
//! else is copied, whole rows at a time, which for a transposed array means in tiles. So a formula
//! never sees a stride, and is compiled once for all layouts.

use std::ops::{Deref, Range};

use smallvec::SmallVec;

use super::{GRAIN, buffers, thread_pool};
use crate::tensor_data::{Dims, Layout, Storage, TensorData, merge_axes};
use crate::tensor_ops::Element;
use crate::tensor_ops::cpu::Matrix;

/// How many rows of a transposed array are read together.
const BAND: usize = 32;
/// About how many bytes of any other are copied at once, so that they stay in the L1 cache.
const BLOCK: usize = 8192;
/// The shortest row that is worth a call of a formula to itself.
const LONG: usize = 128;

/// The strides with which `layout` is read when it is broadcast to `shape`.
pub fn stretched(layout: &Layout, shape: &[usize]) -> Dims {
    let mut strides = Dims::from_elem(0, shape.len() - layout.shape().len());
    let own = layout.shape().iter().zip(layout.strides());
    strides.extend(own.map(|(&size, &stride)| if size == 1 { 0 } else { stride }));
    strides
}

/// An array that is not empty, as a stack of matrices.
pub struct StridedReader<'a, T> {
    /// The size and the stride of each axis that counts matrices.
    stack: SmallVec<[(usize, [usize; 1]); 4]>,
    first: Matrix<'a, T>,
}

impl<'a, T: Element> StridedReader<'a, T> {
    /// The storage of `x` from its offset on, read with these `strides`.
    pub fn new(x: &'a TensorData<T>, shape: &[usize], strides: &[usize]) -> Self {
        let mut stack = merge_axes(shape, [strides]);
        let (width, [across]) = stack.pop().unwrap_or((1, [1]));
        let (height, [down]) = stack.pop().unwrap_or((1, [0]));
        let first = Matrix {
            storage: &x.storage()[x.offset()..],
            shape: [height, width],
            strides: [down, across],
        };
        Self { stack, first }
    }

    fn is_transposed(&self) -> bool {
        self.first.strides[0] == 1 && self.first.strides[1] > 1
    }

    /// How many elements are best read at once: enough to be worth a job, in whole rows if it can.
    pub fn piece(&self) -> usize {
        let grain = GRAIN * (4 / size_of::<T>()).max(1);
        let band = BAND.min(self.first.shape[0].div_ceil(2).next_multiple_of(4));
        match self.first.shape[1] {
            width if self.is_transposed() => grain.next_multiple_of(band * width),
            width if width < grain => grain.next_multiple_of(width),
            _ => grain,
        }
    }

    /// The longest run from `ordinal` that is whole rows of one matrix, or else part of one row.
    fn run(&self, ordinal: usize, most: usize) -> Matrix<'a, T> {
        let [height, width] = self.first.shape;
        let (rows, column) = (ordinal / width, ordinal % width);
        let (mut matrix, mut number) = (self.first, rows / height);
        for &(size, [stride]) in self.stack.iter().rev() {
            matrix.storage = &matrix.storage[number % size * stride..];
            number /= size;
        }
        let count = if column == 0 {
            (most / width).max(1)
        } else {
            1
        };
        matrix.rows(rows % height, count).columns(column, most)
    }

    /// Fills `out` with the elements from `ordinal` on.
    pub fn copy_to(&self, ordinal: usize, out: &mut [T]) {
        let mut done = 0;
        while done < out.len() {
            let run = self.run(ordinal + done, out.len() - done);
            run.copy_to(&mut out[done..], run.shape[1]);
            done += run.shape[0] * run.shape[1];
        }
    }

    /// The elements numbered `ordinals`, to be read in order.
    pub fn stream(&self, ordinals: Range<usize>) -> Stream<'_, T> {
        Stream {
            reader: self,
            window: ordinals.start..ordinals.start,
            end: ordinals.end,
            borrowed: None,
            copy: Vec::new().into(),
            copied: None,
        }
    }
}

/// A window onto some elements, which moves forward through them.
pub struct Stream<'a, T> {
    reader: &'a StridedReader<'a, T>,
    window: Range<usize>,
    end: usize,
    borrowed: Option<&'a [T]>,
    copy: Storage<T>,
    /// The address and the shape of the run in `copy`. A broadcast array gives the same one again.
    copied: Option<(usize, [usize; 2])>,
}

impl<T: Element> Stream<'_, T> {
    /// One element or more, from `ordinal` on.
    pub fn from(&mut self, ordinal: usize) -> &[T] {
        if ordinal == self.window.end {
            self.window = ordinal..ordinal + self.advance(ordinal);
        }
        &self.borrowed.unwrap_or(&self.copy)[ordinal - self.window.start..self.window.len()]
    }

    /// Gets ready some of the elements from `ordinal` on, and says how many.
    fn advance(&mut self, ordinal: usize) -> usize {
        let (reader, left) = (self.reader, self.end - ordinal);
        let (width, block) = (reader.first.shape[1], BLOCK / size_of::<T>());
        if reader.first.strides[1] == 1 && width >= LONG.min(left) {
            let row = reader.run(ordinal, left.min(width)).row(0);
            self.borrowed = Some(row);
            return row.len();
        }
        let count = left.min(match width {
            _ if reader.is_transposed() => left,
            _ if width < block => block - block % width,
            _ => block.min(width - ordinal % width),
        });
        let run = reader.run(ordinal, count);
        let is_whole = run.shape[0] * run.shape[1] == count;
        let wanted = is_whole.then_some((run.storage.as_ptr().addr(), run.shape));
        if wanted.is_none() || wanted != self.copied {
            if self.copy.len() < count {
                self.copy = buffers::take(count);
            }
            reader.copy_to(ordinal, &mut self.copy[..count]);
        }
        (self.borrowed, self.copied) = (None, wanted);
        count
    }
}

/// Contiguous elements.
pub enum Elements<'a, T = f32> {
    Borrowed(&'a [T]),
    Copied(Storage<T>),
}

impl<T> Deref for Elements<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(elements) => elements,
            Self::Copied(elements) => elements,
        }
    }
}

/// All of `x`, in row-major order.
pub fn dense<T: Element>(x: &TensorData<T>) -> Elements<'_, T> {
    if let Some(all) = x.as_slice() {
        return Elements::Borrowed(all);
    }
    let mut all = buffers::take(x.size());
    copy_all(x, &mut all);
    Elements::Copied(all)
}

/// Fills `out` with all of `x`, which is not empty, in row-major order.
pub fn copy_all<T: Element>(x: &TensorData<T>, out: &mut [T]) {
    let reader = StridedReader::new(x, x.shape(), x.strides());
    thread_pool::pieces(out, reader.piece(), |first, out| reader.copy_to(first, out));
}
