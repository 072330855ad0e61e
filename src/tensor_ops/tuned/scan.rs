//! Kernels that must go along an axis in order: running totals, and finding the first maximum.
//!
//! Along a row, each step waits for the one before, so threads take rows. Down columns, a whole row
//! of slices takes its step at once, which vectorises.

use super::order::{Order, once_for_repeats};
use super::reduce::fold_row;
use super::{GRAIN, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::dtype::Stored;
use crate::tensor_ops::formulas::Arithmetic;
use crate::tensor_ops::host::replaced;

/// The fewest columns that are worth a job, and the most that one takes.
const STRIP: [usize; 2] = [64, 1024];

/// How many of `inner` columns, each `length` long, make a job.
pub fn strip(length: usize, inner: usize) -> usize {
    let wanted = (2 * GRAIN).div_ceil(length).max(inner / 8);
    wanted.clamp(STRIP[0], STRIP[1]).next_multiple_of(16)
}

/// The result of `fold` so far, at each place along `axis` of `x`, which is not empty.
pub fn scan<T: Arithmetic>(
    x: &TensorData<T>,
    axis: usize,
    start: T::Total,
    fold: impl Fn(T::Total, T::Total) -> T::Total + Sync,
) -> TensorData<T> {
    once_for_repeats(x, axis, |x| {
        let order = Order::of(x.shape(), x.strides());
        let ([_, length, inner], elements) = (order.around(x.shape(), axis), order.dense(x));
        order.data(x.shape(), |out: &mut [T]| match inner {
            1 => thread_pool::pieces(out, (GRAIN / 4).next_multiple_of(length), |first, out| {
                vectorized!(for (out, row) in
                    out.chunks_mut(length).zip(elements[first..].chunks(length))
                {
                    let mut total = start;
                    for (out, x) in out.iter_mut().zip(row) {
                        total = fold(total, x.cast());
                        *out = total.cast();
                    }
                })
            }),
            _ => thread_pool::blocks(
                out,
                inner,
                [length, strip(length, inner)],
                &|[top, column], rows| {
                    let mut totals = vec![start; rows[0].len()];
                    vectorized!(for (i, out) in (top..).zip(rows) {
                        let row = &elements[i * inner + column..];
                        for ((out, total), x) in out.iter_mut().zip(&mut totals).zip(row) {
                            *total = fold(*total, x.cast());
                            *out = total.cast();
                        }
                    })
                },
            ),
        })
    })
}

/// Where along `axis` of `x`, which is not empty, the first NaN is, or else the first maximum.
pub fn argmax<T: Arithmetic>(x: &TensorData<T>, axis: usize) -> TensorData<i64> {
    let order = Order::of(x.shape(), x.strides());
    let ([_, length, inner], elements) = (order.around(x.shape(), axis), order.dense(x));
    order.data(
        &replaced(x.shape(), axis, 1),
        |out: &mut [i64]| match inner {
            1 => thread_pool::pieces(out, GRAIN.div_ceil(length), |first, out| {
                vectorized!(for (out, row) in out
                    .iter_mut()
                    .zip(elements[first * length..].chunks(length))
                {
                    let best = fold_row(row, T::LOWEST, T::maximum, T::maximum);
                    *out = first_place(row, best) as i64;
                })
            }),
            _ => thread_pool::pieces(out, strip(length, inner), |first, mut out| {
                let mut ordinal = first;
                while !out.is_empty() {
                    let (outer, column) = (ordinal / inner, ordinal % inner);
                    let (places, rest) = out.split_at_mut(out.len().min(inner - column));
                    let rows = &elements[outer * length * inner..][column..length * inner];
                    let mut best = rows[..places.len()].to_vec();
                    places.fill(0);
                    vectorized!(for (i, row) in (0..).zip(rows.chunks(inner)) {
                        keep_best(row, i, &mut best, places);
                    });
                    (ordinal, out) = (ordinal + places.len(), rest);
                }
            }),
        },
    )
}

/// Where `best`, which may be NaN, first is in `row`. It looks at whole vectors until one has it.
#[inline(always)]
fn first_place<T: Arithmetic>(row: &[T], best: T) -> usize {
    let wins = |x: &T| (*x == best) | x.is_nan();
    let mut skipped = 0;
    for chunk in row.as_chunks::<32>().0 {
        if chunk.iter().fold(false, |found, x| found | wins(x)) {
            break;
        }
        skipped += 32;
    }
    skipped
        + row[skipped..]
            .iter()
            .position(wins)
            .expect("the maximum is in the row")
}

#[inline(always)]
fn keep_best<T: Arithmetic>(row: &[T], place: i64, best: &mut [T], places: &mut [i64]) {
    for j in 0..best.len().min(places.len()).min(row.len()) {
        let beats = !best[j].is_nan() & ((row[j] > best[j]) | row[j].is_nan());
        best[j] = std::hint::select_unpredictable(beats, row[j], best[j]);
        places[j] = std::hint::select_unpredictable(beats, place, places[j]);
    }
}
