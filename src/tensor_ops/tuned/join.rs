//! Joining, padding and flipping: copies of a run of elements at a time.
//!
//! Cut before the axis, the result and each part are matrices with as many rows, and a part is some of
//! the result's columns. Threads take pieces of the result, and copy in whatever falls there.

use super::order::{Order, around, once_for_repeats};
use super::strided::{Elements, dense};
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Element;
use crate::tensor_ops::cpu::Matrix;

/// Zeros of `shape`, with each part written along `axis` from its start, at every `step`.
pub fn place<T: Element>(
    parts: &[(&TensorData<T>, usize)],
    axis: usize,
    step: usize,
    shape: &[usize],
) -> TensorData<T> {
    buffers::data(shape, |out| {
        let [outer, length, inner] = around(shape, axis);
        let parts = Vec::from_iter(parts.iter().filter(|(part, _)| part.size() > 0));
        let is_covered = parts.iter().map(|(part, _)| part.size()).sum::<usize>() == out.len();
        let held = Vec::from_iter(parts.iter().map(|(part, _)| as_matrix(part, outer)));
        let width = length * inner;
        // A piece is whole rows, or some of one row.
        let band = (GRAIN / width).max(1) * width;
        let bands = out.chunks_mut(band).enumerate();
        let pieces = bands.flat_map(|(number, rows)| {
            let piece = band.min(GRAIN.next_multiple_of(inner));
            (number * band..).step_by(piece).zip(rows.chunks_mut(piece))
        });
        thread_pool::each(Vec::from_iter(pieces).into_iter(), |(first, out)| {
            if !is_covered {
                out.fill(T::default());
            }
            let (top, height) = (first / width, out.len().div_ceil(width));
            let wanted = first % width / inner..(first % width + out.len().min(width)) / inner;
            for ((part, start), (storage, strides)) in parts.iter().zip(&held) {
                let count = part.shape()[axis];
                let [from, to] = [wanted.start, wanted.end]
                    .map(|end| end.saturating_sub(*start).div_ceil(step).min(count));
                if from == to {
                    continue;
                }
                let whole = Matrix {
                    storage,
                    shape: [outer, count * inner],
                    strides: *strides,
                };
                let own = whole
                    .rows(top, height)
                    .columns(from * inner, (to - from) * inner);
                let out = &mut out[(start + from * step - wanted.start) * inner..];
                match step.min(to - from) {
                    1 => own.copy_to(out, width),
                    _ => spread(own, inner, step, out, width),
                }
            }
        });
    })
}

/// The storage and strides of `x` as a matrix of so many `rows`. It is copied if no strides will do.
fn as_matrix<T: Element>(x: &TensorData<T>, rows: usize) -> (Elements<'_, T>, [usize; 2]) {
    match x.layout().view(&[rows, x.size() / rows]) {
        Ok(Some(view)) => (
            Elements::Borrowed(&x.storage()[x.offset()..]),
            [0, 1].map(|axis| view.strides()[axis]),
        ),
        _ => (dense(x), [x.size() / rows, 1]),
    }
}

/// Writes each run of `inner` columns `step` runs after the one before.
fn spread<T: Element>(part: Matrix<T>, inner: usize, step: usize, out: &mut [T], width: usize) {
    for i in 0..part.shape[0] {
        let runs = Matrix {
            storage: &part.storage[i * part.strides[0]..],
            shape: [part.shape[1] / inner, inner],
            strides: [inner * part.strides[1], part.strides[1]],
        };
        runs.copy_to(&mut out[i * width..], step * inner);
    }
}

/// The matrices of `x`, which is not empty, with `margins` of zeros before and after each of their axes.
pub fn pad(x: &TensorData<f32>, margins: [[usize; 2]; 2]) -> TensorData<f32> {
    let (batch, &sides) = x.shape().split_last_chunk::<2>().expect("it has two axes");
    let [rows, columns] = [0, 1].map(|a| margins[a][0] + sides[a] + margins[a][1]);
    let plane = rows * columns;
    buffers::data(&[batch, &[rows, columns]].concat(), |out| {
        thread_pool::pieces(out, GRAIN.next_multiple_of(plane), |first, planes| {
            planes.fill(0.0);
            for (number, out) in (first / plane..).zip(planes.chunks_mut(plane)) {
                Matrix::of_stack(x, number)
                    .copy_to(&mut out[margins[0][0] * columns + margins[1][0]..], columns);
            }
        });
    })
}

/// `None` unless `axis` is the last in memory. Along another, a gather copies whole rows.
pub fn flip<T: Element>(x: &TensorData<T>, axis: usize) -> Option<TensorData<T>> {
    let order = Order::of(x.shape(), x.strides());
    let [_, length, 1] = order.around(x.shape(), axis) else {
        return None;
    };
    Some(once_for_repeats(x, axis, |x| {
        let all = order.dense(x);
        order.data(x.shape(), |out| {
            let (band, piece) = ((GRAIN / length).max(1) * length, length.min(GRAIN));
            let bands = out.chunks_mut(band).zip(all.chunks(band));
            let jobs = bands.flat_map(|(out, rows)| out.chunks_mut(GRAIN).zip(rows.rchunks(GRAIN)));
            thread_pool::each(Vec::from_iter(jobs).into_iter(), |(out, rows)| {
                vectorized!(
                    for (out, row) in out.chunks_mut(piece).zip(rows.chunks(piece)) {
                        for (out, x) in out.iter_mut().zip(row.iter().rev()) {
                            *out = *x;
                        }
                    }
                )
            });
        })
    }))
}
