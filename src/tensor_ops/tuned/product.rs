//! The matrix product: arranging the work so that [`Tiles`] never waits for memory.
//!
//! The right factor is first *packed*: copied into panels one tile wide, each of which the
//! micro-kernel reads from end to end. Threads take bands of rows of the result. A band goes through
//! the inner axis a block at a time, so that its part of the left factor stays in the L2 cache while
//! the panels stream past. This is Goto and van de Geijn's cache blocking, except that the left
//! factor is read in place.
//!
//! Unlike a call to the gemm crate, this starts from a bias at no cost, has little to set up for a
//! small product, and shares threads that are already awake.

use smallvec::SmallVec;

use super::tile::{ROWS, Start, Tiles, tile_width};
use super::{GRAIN, MULTIPLY_ADDS, buffers, matvec, thread_pool};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Array;
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::pairwise::{LONGEST, pairwise};
use crate::tensor_ops::simd::LANES;

/// How much of the inner axis a block covers.
const DEPTH: usize = 512;
/// The most rows in a band.
const BAND: usize = 16 * ROWS;

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`.
pub fn batched(left: &TensorData<f32>, right: &TensorData<f32>) -> Array {
    let batch = left.dims() - 2;
    let (m, k, n) = (
        left.shape()[batch],
        left.shape()[batch + 1],
        right.shape()[batch + 1],
    );
    let count = left.size() / (m * k);
    // Threads share out small products whole, and a few large ones from within.
    let work = (m * n).saturating_mul(k);
    let few_and_large = count < 16 && work > 16 * MULTIPLY_ADDS;
    let in_job = if few_and_large {
        count
    } else {
        MULTIPLY_ADDS.div_ceil(work)
    };
    buffers::array(&replaced(left.shape(), batch + 1, n), |out| {
        thread_pool::pieces(out, in_job * m * n, |first, out| {
            for (number, product) in (first / (m * n)..).zip(out.chunks_mut(m * n)) {
                let [left, right] = [left, right].map(|x| Matrix::of_stack(x, number));
                multiply(left, right, Start::Zero, product);
            }
        });
    })
}

/// Fills the row-major `out` with `start` plus `left` times `right`.
pub fn multiply(left: Matrix, right: Matrix, start: Start, out: &mut [f32]) {
    pairwise(0..left.shape[1], LONGEST, out, &mut |steps, out| {
        let (first, count) = (steps.start, steps.len());
        let (left, right) = (left.columns(first, count), right.rows(first, count));
        multiply_part(left, right, start.of_part(&steps), out);
    });
}

fn multiply_part(left: Matrix, right: Matrix, start: Start, out: &mut [f32]) {
    let ([m, k], n) = (left.shape, right.shape[1]);
    if m == 1 && right.strides.contains(&1) {
        return matvec::multiply(left, right, start, out);
    }
    if n == 1 && k >= 4 * LANES && left.strides.contains(&1) {
        return matvec::multiply(
            right.transposed(),
            left.transposed(),
            start.transposed(),
            out,
        );
    }
    // The transpose of the result is the product of the transposes, in the other order. That has
    // the other factor to pack, and fills its vectors from the other axis.
    let cost = |rows: usize, columns: usize| {
        const PACKING: usize = 24;
        (rows.next_multiple_of(ROWS) + PACKING) * columns.next_multiple_of(LANES) * k
    };
    if cost(n, m) + 32 * m * n + 4096 < cost(m, n) && !matches!(start, Start::Output) {
        by_transposes(left, Left::Stored(right.transposed()), start, out);
    } else {
        in_bands(Left::Stored(left), right, start, out);
    }
}

/// Fills a row-major block of the left factor, given its corner and its width.
type Fill<'a> = dyn Fn([usize; 2], usize, &mut [f32]) + Sync + 'a;

/// The left factor.
pub enum Left<'a> {
    Stored(Matrix<'a>),
    /// One of this shape, whose blocks are made as they are needed. Each begins at a multiple of [`DEPTH`].
    Made([usize; 2], &'a Fill<'a>),
}

/// Like [`multiply`], given the transpose of the right factor, which is read in place.
pub fn by_transposes(left: Matrix, turned_right: Left, start: Start, out: &mut [f32]) {
    let (m, mut turned) = (left.shape[0], buffers::take(out.len()));
    in_bands(
        turned_right,
        left.transposed(),
        start.transposed(),
        &mut turned,
    );
    let (product, n) = (Matrix::dense(&turned, m).transposed(), out.len() / m);
    let rows = (2 * GRAIN).div_ceil(n).next_multiple_of(LANES);
    thread_pool::pieces(out, rows * n, |first, out| {
        product.rows(first / n, rows).copy_to(out, n)
    });
}

fn in_bands(left: Left, right: Matrix, start: Start, out: &mut [f32]) {
    let (Left::Stored(Matrix { shape: [m, k], .. }) | Left::Made([m, k], _)) = left;
    let n = right.shape[1];
    let width = tile_width().min(n.next_multiple_of(LANES));
    // Rows that are contiguous, a whole number of vectors long and close together need no packing.
    let in_place = right.strides[1] == 1 && n.is_multiple_of(LANES) && right.strides[0] * k <= 8192;
    let mut packed = buffers::take(if in_place {
        0
    } else {
        n.next_multiple_of(width) * k
    });
    let strips_in_job = GRAIN
        .div_ceil(width * k)
        .max((128 / width).min(n.div_ceil(2 * width)));
    thread_pool::pieces(&mut packed, strips_in_job * width * k, |first, strips| {
        // Taking a few rows across several panels reads memory in longer runs.
        let rows = if right.strides[1] == 1 { 16 } else { k };
        for top in (0..k).step_by(rows) {
            for (number, strip) in strips.chunks_mut(width * k).enumerate() {
                let part = right
                    .rows(top, rows)
                    .columns(first / k + number * width, width);
                part.copy_to(&mut strip[top * width..], width);
            }
        }
    });
    let strip = |column: usize, depth: usize| match in_place {
        true => (
            &right.storage[depth * right.strides[0] + column..],
            right.strides[0],
        ),
        false => (&packed[column * k + depth * width..], width),
    };

    // Bands that differ by at most a tile, and as many for each thread, balance the load.
    let tiles = m.div_ceil(ROWS);
    let worthwhile = (m * n).saturating_mul(k).div_ceil(MULTIPLY_ADDS);
    // Even to ask how many threads there are would start them.
    let threads = (worthwhile > 4).then(rayon::current_num_threads);
    let count = m
        .div_ceil(BAND)
        .next_multiple_of(threads.unwrap_or(1).max(4))
        .min(worthwhile)
        .min(tiles);
    let top = |band: usize| m.min(band * tiles / count * ROWS);
    let mut rest = out;
    let bands = (0..count).filter_map(|band| {
        Some((
            top(band),
            rest.split_off_mut(..(top(band + 1) - top(band)) * n)?,
        ))
    });
    thread_pool::each(
        SmallVec::<[_; 4]>::from_iter(bands).into_iter(),
        |(top, out)| {
            let height = out.len() / n;
            let is_copied = match left {
                // Steps that are far apart would each need a TLB entry, and would conflict in one cache set.
                Left::Stored(left) => left.strides[1] > 64 && n > width,
                Left::Made(..) => true,
            };
            let mut copy = buffers::take(usize::from(is_copied) * height * k.min(DEPTH));
            for depth in (0..k).step_by(DEPTH) {
                let steps = DEPTH.min(k - depth);
                let block = match left {
                    Left::Stored(left) if !is_copied => {
                        left.rows(top, height).columns(depth, steps)
                    }
                    Left::Stored(left) => {
                        let block = left.rows(top, height).columns(depth, steps);
                        block.transposed().copy_to(&mut copy, height);
                        Matrix::dense(&copy[..steps * height], height).transposed()
                    }
                    Left::Made(_, fill) => {
                        fill([top, depth], steps, &mut copy[..height * steps]);
                        Matrix::dense(&copy[..height * steps], steps)
                    }
                };
                for column in (0..n).step_by(width) {
                    let ((right, down), [pitch, across]) = (strip(column, depth), block.strides);
                    Tiles {
                        shape: [height, width.min(n - column)],
                        left: block.storage,
                        row_start: |i| i * pitch,
                        right,
                        steps: 0..steps,
                        offsets: (across, down),
                        start: if depth == 0 {
                            start.from(top, column)
                        } else {
                            Start::Output
                        },
                        out: &mut out[column..],
                        pitch: n,
                    }
                    .compute();
                }
            }
        },
    );
}
