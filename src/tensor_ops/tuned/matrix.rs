//! Views of a [`Matrix`], and copying one into contiguous rows.
//!
//! Memory moves in cache lines of 16 elements. Reading down a column uses one element of each line,
//! and the line has been evicted by the time that the next column is wanted. So a transposed matrix
//! is copied in tiles of 16 by 16, whose cache lines are each read once and written once.

use std::any::Any;
use std::array::from_fn;

use wide::f32x4;

use super::cache::prefetch;
use crate::tensor_data::TensorData;
use crate::tensor_ops::Element;
use crate::tensor_ops::cpu::Matrix;

impl<'a, T: Element> Matrix<'a, T> {
    /// Rows of `width` elements, one after another.
    pub(super) fn dense(storage: &'a [T], width: usize) -> Self {
        Self {
            storage,
            shape: [storage.len() / width, width],
            strides: [width, 1],
        }
    }

    /// Of the matrices along the last two axes of `x`, the one with this `number` in row-major order.
    pub(super) fn of_stack(x: &'a TensorData<T>, mut number: usize) -> Self {
        let mut position = x.offset();
        for axis in (0..x.dims() - 2).rev() {
            position += number % x.shape()[axis] * x.strides()[axis];
            number /= x.shape()[axis];
        }
        let axes = [x.dims() - 2, x.dims() - 1];
        // The stride of an axis of size 1 may be anything, and 1 lets every fast path apply.
        let stride = |axis: usize| {
            if x.shape()[axis] == 1 {
                1
            } else {
                x.strides()[axis]
            }
        };
        let storage = &x.storage()[position..];
        Self {
            storage,
            shape: axes.map(|axis| x.shape()[axis]),
            strides: axes.map(stride),
        }
    }

    pub(super) fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// At most `count` rows, from row `first`.
    pub(super) fn rows(mut self, first: usize, count: usize) -> Self {
        self.storage = &self.storage[first * self.strides[0]..];
        self.shape[0] = count.min(self.shape[0] - first);
        self
    }

    /// At most `count` columns, from column `first`.
    pub(super) fn columns(self, first: usize, count: usize) -> Self {
        self.transposed().rows(first, count).transposed()
    }

    /// Row `i`, of a matrix whose rows are contiguous.
    #[inline(always)]
    pub(super) fn row(&self, i: usize) -> &'a [T] {
        &self.storage[i * self.strides[0]..][..self.shape[1]]
    }

    /// Writes row `i` at `out[i * pitch..]`.
    pub(super) fn copy_to(&self, out: &mut [T], pitch: usize) {
        let ([height, width], [down, across]) = (self.shape, self.strides);
        if down == 1 && across > 1 && height.min(width) >= 4 {
            return self.transpose_to(out, pitch);
        }
        if width < 8 && height > width {
            // A call to copy so short a row would take longer than the copying.
            for j in 0..width {
                for i in 0..height {
                    out[i * pitch + j] = self.storage[i * down + j * across];
                }
            }
            return;
        }
        for i in 0..height {
            let (from, to) = (&self.storage[i * down..], &mut out[i * pitch..][..width]);
            match across {
                0 => to.fill(from[0]),
                // A row of a panel is copied sooner than a call could be made.
                1 if width == 16 => to[..16].copy_from_slice(&from[..16]),
                1 => to.copy_from_slice(&from[..width]),
                _ => (0..width).for_each(|j| to[j] = from[j * across]),
            }
        }
    }

    /// [`copy_to`](Self::copy_to), where the columns are contiguous and each side is at least 4.
    fn transpose_to(&self, out: &mut [T], pitch: usize) {
        let by_vectors: Transpose<f32> = transpose_f32s;
        let transpose = (&by_vectors as &dyn Any).downcast_ref::<Transpose<T>>();
        let transpose = transpose.copied().unwrap_or(transpose_any);
        let (mut square, stride) = ([[T::default(); 16]; 16], self.strides[1]);
        // A side that is no multiple of 4 ends with a tile that overlaps the one before.
        let tiles = |length: usize| {
            let whole = length - length % 4;
            let tiles = (0..whole).step_by(16).map(move |i| i..whole.min(i + 16));
            tiles.chain((whole < length).then_some(length - 4..length))
        };
        for columns in tiles(self.shape[1]) {
            for rows in tiles(self.shape[0]) {
                let from = &self.storage[columns.start * stride + rows.start..];
                // No hardware prefetcher follows so long a stride.
                (16..32).for_each(|j| prefetch(from, stride.wrapping_mul(j)));
                let to = &mut out[rows.start * pitch + columns.start..];
                transpose(
                    [rows.len(), columns.len()],
                    (from, stride),
                    &mut square,
                    (to, pitch),
                );
            }
        }
    }
}

type Square<T> = [[T; 16]; 16];

/// Copies a tile of some shape, whose sides are 4, 8, 12 or 16, by way of a square in the L1 cache. It goes
/// from columns that are a stride apart to rows that are a pitch apart.
type Transpose<T> = fn([usize; 2], (&[T], usize), &mut Square<T>, (&mut [T], usize));

fn transpose_any<T: Element>(
    [height, width]: [usize; 2],
    (from, stride): (&[T], usize),
    square: &mut Square<T>,
    (to, pitch): (&mut [T], usize),
) {
    for (j, column) in square[..width].iter_mut().enumerate() {
        match from[j * stride..].first_chunk() {
            Some(whole) => *column = *whole,
            None => column[..height].copy_from_slice(&from[j * stride..][..height]),
        }
    }
    for i in 0..height.min(16) {
        for (to, column) in to[i * pitch..][..width].iter_mut().zip(&*square) {
            *to = column[i];
        }
    }
}

/// Blocks of 4 by 4 are transposed in registers.
fn transpose_f32s(
    shape: [usize; 2],
    from: (&[f32], usize),
    square: &mut Square<f32>,
    to: (&mut [f32], usize),
) {
    #[inline(always)]
    fn blocks(
        [height, width]: [usize; 2],
        (from, stride): (&[f32], usize),
        square: &mut Square<f32>,
        (to, pitch): (&mut [f32], usize),
    ) {
        for across in 0..width / 4 {
            let columns: [_; 4] =
                from_fn(|j| from[(4 * across + j) * stride..][..height].as_chunks().0);
            for down in 0..height / 4 {
                let block = f32x4::transpose(columns.map(|column| f32x4::new(column[down])));
                (0..4).for_each(|i| {
                    square[4 * down + i].as_chunks_mut().0[across] = block[i].to_array()
                });
            }
        }
        for (i, row) in square[..height].iter().enumerate() {
            to[i * pitch..][..width].copy_from_slice(&row[..width]);
        }
    }
    // The usual shapes get copies of the loops with no counting left in them.
    match shape {
        [16, 16] => blocks([16, 16], from, square, to),
        [height, 16] => blocks([height, 16], from, square, to),
        [height, 8] => blocks([height, 8], from, square, to),
        [height, 4] => blocks([height, 4], from, square, to),
        [height, _] => blocks([height, 12], from, square, to),
    }
}
