//! Reductions along one axis, for any way of combining, reading memory once and in order.
//!
//! The array is seen as `[outer, length, inner]`. If `inner` is 1, each result takes in a row, kept in
//! many accumulators so that no step waits for the one before. Otherwise whole rows of `inner` are
//! folded into a row of accumulators.
//!
//! A long axis is cut into parts, which threads do separately. The cuts depend on the shape alone.

use super::cache::prefetch;
use super::order::{Order, once_for_repeats};
use super::strided::{StridedReader, dense};
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::{Dims, TensorData, merge_axes};
use crate::tensor_ops::Element;
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::simd;

/// How many elements a job reads. A reduction writes almost nothing, so its jobs are longer than most.
const JOB: usize = 2 * GRAIN;
/// The most accumulators in a row: 16 KiB of f64, which stay in the L1 cache.
const WIDEST: usize = 2048;
/// The fewest rows in a part, so that the partial results are few beside the array.
const FEWEST_ROWS: usize = 128;

/// `[outer, length, inner]`, in which the last axis that is longer than 1 is contiguous.
#[derive(Clone, Copy)]
struct Slices<'a, T> {
    storage: &'a [T],
    sizes: [usize; 3],
    /// Those of the first two axes.
    strides: [usize; 2],
}

impl<'a, T: Element> Slices<'a, T> {
    fn dense(storage: &'a [T], [length, inner]: [usize; 2]) -> Self {
        Self {
            storage,
            sizes: [storage.len() / (length * inner), length, inner],
            strides: [length * inner, inner],
        }
    }

    /// `x` about `axis`, if it can be read where it lies.
    fn of(x: &'a TensorData<T>, axis: usize) -> Option<Self> {
        let (shape, strides) = (x.shape(), x.strides());
        let merged =
            |axes: std::ops::Range<usize>| match merge_axes(&shape[axes.clone()], [&strides[axes]])
                [..]
            {
                [] => Some((1, strides[axis])),
                [(size, [stride])] => Some((size, stride)),
                _ => None,
            };
        let ((outer, apart), (inner, step)) = (merged(0..axis)?, merged(axis + 1..shape.len())?);
        (step == 1).then(|| Self {
            storage: &x.storage()[x.offset()..],
            sizes: [outer, shape[axis], inner],
            strides: [apart, strides[axis]],
        })
    }
}

/// The loops that are compiled for each way of combining.
struct Loops<'a, T, A> {
    start: A,
    /// Sets each total from its own row.
    along_rows: &'a (dyn Fn(Matrix<T>, &mut [A]) + Sync),
    /// Folds each row into the totals.
    down_columns: &'a (dyn Fn(Matrix<T>, &mut [A]) + Sync),
    /// Merges its second row of totals into its first.
    merge: &'a (dyn Fn(&mut [A], &[A]) + Sync),
    finish: &'a (dyn Fn(&[A], &mut [T]) + Sync),
}

/// Runs `work` with the loops for `fold`, `merge` and `finish`.
fn with_loops<T: Element, A: Element, R>(
    start: A,
    fold: impl Fn(A, T) -> A + Sync,
    merge: impl Fn(A, A) -> A + Sync,
    finish: impl Fn(A) -> T + Sync,
    work: impl FnOnce(&Loops<T, A>) -> R,
) -> R {
    work(&Loops {
        start,
        along_rows: &|rows, totals| {
            vectorized!(for (i, total) in totals.iter_mut().enumerate() {
                *total = fold_row(rows.row(i), start, &fold, &merge);
            })
        },
        down_columns: &|rows, totals| vectorized!(fold_rows(rows, totals, &fold)),
        merge: &|totals, more| {
            totals
                .iter_mut()
                .zip(more)
                .for_each(|(a, &b)| *a = merge(*a, b))
        },
        finish: &|totals, out| {
            out.iter_mut()
                .zip(totals)
                .for_each(|(out, &total)| *out = finish(total))
        },
    })
}

/// Combines a row that may not be in any cache yet.
#[inline(always)]
pub fn fold_row<T: Copy, A: Copy>(
    row: &[T],
    start: A,
    fold: impl Fn(A, T) -> A,
    merge: impl Fn(A, A) -> A,
) -> A {
    let line = 64 / size_of::<T>();
    let look_ahead = |xs: &[T; 32]| {
        (0..32)
            .step_by(line)
            .for_each(|i| prefetch(xs, i + 32 * line))
    };
    simd::fold_pairs(
        [row, row],
        start,
        |total, x, _| fold(total, x),
        merge,
        look_ahead,
    )
}

#[inline(always)]
fn fold_rows<T: Element, A: Copy>(rows: Matrix<T>, totals: &mut [A], fold: &impl Fn(A, T) -> A) {
    let (height, count) = (rows.shape[0], totals.len());
    let row = |i: usize| &rows.row(i)[..count];
    // Four rows at a time spare most loads and stores of the accumulators.
    for top in (0..height - height % 4).step_by(4) {
        let (a, b, c, d) = (row(top), row(top + 1), row(top + 2), row(top + 3));
        for j in 0..count {
            totals[j] = fold(fold(fold(fold(totals[j], a[j]), b[j]), c[j]), d[j]);
        }
    }
    for i in height - height % 4..height {
        let row = row(i);
        for j in 0..count {
            totals[j] = fold(totals[j], row[j]);
        }
    }
}

/// Combines the elements of `x` along `axis`. `finish` makes a result of each total.
pub fn reduce<T: Element, A: Element>(
    x: &TensorData<T>,
    axis: usize,
    start: A,
    fold: impl Fn(A, T) -> A + Sync,
    merge: impl Fn(A, A) -> A + Sync,
    finish: impl Fn(A) -> T + Sync,
) -> TensorData<T> {
    with_loops(start, fold, merge, finish, |loops| {
        once_for_repeats(x, axis, |x| loops.reduce(x, axis))
    })
}

/// Sums `x`, which is `[outer, length, inner]`, into `out`, which is `[outer, inner]`.
pub fn sum(x: &[f32], length: usize, inner: usize, out: &mut [f32]) {
    let add = |total: f64, x: f32| total + f64::from(x);
    with_loops(
        0.0,
        add,
        |a, b| a + b,
        |total| total as f32,
        |loops| loops.run(Slices::dense(x, [length, inner]), out),
    );
}

impl<T: Element, A: Element> Loops<'_, T, A> {
    fn reduce(&self, x: &TensorData<T>, axis: usize) -> TensorData<T> {
        let (order, mut shape) = (
            Order::of(x.shape(), x.strides()),
            Dims::from_slice(x.shape()),
        );
        shape[axis] = 1;
        let [_, length, inner] = order.around(x.shape(), axis);
        let x = order.view(x);
        order.data(&shape, |out: &mut [T]| {
            if length == 0 {
                (self.finish)(&vec![self.start; out.len()], out);
            } else if x.strides()[order.place_of(axis)] == 0 && length > FEWEST_ROWS {
                let one = x.restride(&order.arrange(&shape), x.strides(), x.offset());
                self.by_doubling(&dense(&one.expect("it has fewer elements")), length, out);
            } else if let Some(slices) = Slices::of(&x, order.place_of(axis)) {
                self.run(slices, out);
            } else {
                self.by_copies(
                    &StridedReader::new(&x, x.shape(), x.strides()),
                    [length, inner],
                    out,
                );
            }
        })
    }

    /// For `count` repeats of each of `xs`.
    fn by_doubling(&self, xs: &[T], count: usize, out: &mut [T]) {
        let mut totals = vec![self.start; xs.len()];
        for bit in (0..=count.ilog2()).rev() {
            let same = totals.clone();
            (self.merge)(&mut totals, &same);
            if count >> bit & 1 == 1 {
                (self.down_columns)(Matrix::dense(xs, xs.len()), &mut totals);
            }
        }
        (self.finish)(&totals, out);
    }

    /// For a layout that is not [`Slices`]. It is copied a little at a time.
    fn by_copies(&self, x: &StridedReader<T>, [length, inner]: [usize; 2], out: &mut [T]) {
        let rows = GRAIN.div_ceil(inner).min(length);
        let slabs = (GRAIN / (length * inner)).max(1);
        thread_pool::pieces(out, slabs * inner, |first, out| {
            let (mut copy, mut totals) =
                (buffers::take(out.len() * rows), vec![self.start; out.len()]);
            let mut more = totals.clone();
            for top in (0..length).step_by(rows) {
                let (count, copy) = (
                    rows.min(length - top),
                    &mut copy[..out.len() * rows.min(length - top)],
                );
                x.copy_to(first * length + top * inner, copy);
                self.by_parts(
                    Slices::dense(copy, [count, inner]),
                    count,
                    &|totals, out| out.copy_from_slice(totals),
                    &mut more,
                );
                (self.merge)(&mut totals, &more);
            }
            (self.finish)(&totals, out);
        });
    }

    fn run(&self, x: Slices<T>, out: &mut [T]) {
        let [_, length, inner] = x.sizes;
        let part = JOB.div_ceil(inner).max(FEWEST_ROWS);
        if length <= part {
            return self.by_parts(x, length, self.finish, out);
        }
        let part = length.div_ceil(length.div_ceil(part));
        let parts = length.div_ceil(part);
        let mut partial = vec![self.start; out.len() * parts];
        self.by_parts(
            x,
            part,
            &|totals, out| out.copy_from_slice(totals),
            &mut partial,
        );
        for (out, partial) in out.chunks_mut(inner).zip(partial.chunks_mut(parts * inner)) {
            let (totals, rest) = partial.split_at_mut(inner);
            rest.chunks(inner).for_each(|row| (self.merge)(totals, row));
            (self.finish)(totals, out);
        }
    }

    /// Combines each `part` rows into `out`, which is `[outer, parts, inner]`.
    fn by_parts<U: Send>(
        &self,
        x: Slices<T>,
        part: usize,
        finish: &(dyn Fn(&[A], &mut [U]) + Sync),
        out: &mut [U],
    ) {
        let ([_, length, inner], [apart, step]) = (x.sizes, x.strides);
        let parts = length.div_ceil(part);
        let piece = JOB
            .div_ceil(part)
            .next_multiple_of(inner.div_ceil(inner.div_ceil(WIDEST)));
        thread_pool::pieces(out, piece, |first, out| {
            let (mut done, mut totals) = (0, Vec::new());
            while done < out.len() {
                let (number, column) = ((first + done) / inner, (first + done) % inner);
                let (outer, top) = (number / parts, number % parts * part);
                let storage = &x.storage[outer * apart + top * step + column..];
                let (rows, left) = (part.min(length - top), WIDEST.min(out.len() - done));
                totals.clear();
                if inner == 1 {
                    totals.resize(if parts == 1 { left } else { 1 }, self.start);
                    let (shape, strides) = ([totals.len(), rows], [apart, 1]);
                    (self.along_rows)(
                        Matrix {
                            storage,
                            shape,
                            strides,
                        },
                        &mut totals,
                    );
                } else {
                    totals.resize(left.min(inner - column), self.start);
                    let (shape, strides) = ([rows, totals.len()], [step, 1]);
                    (self.down_columns)(
                        Matrix {
                            storage,
                            shape,
                            strides,
                        },
                        &mut totals,
                    );
                }
                finish(&totals, &mut out[done..][..totals.len()]);
                done += totals.len();
            }
        });
    }
}
