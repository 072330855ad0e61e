//! Fused softmax and log-softmax, and their gradients.
//!
//! Composed, a softmax is five trips through memory. Here a few slices at a time go through every
//! stage while they are in the cache. Those are rows if the axis is the last in memory, and otherwise
//! a strip of columns, whose SIMD lanes each follow a slice of their own.

use super::math::{decay, log};
use super::order::Order;
use super::reduce::fold_row;
use super::scan::strip;
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Array;
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::simd::{LANES, sum_of, sum_of_pairs};

type Data = TensorData<f32>;

/// About how many elements go through the stages together.
const BLOCK: usize = 2048;

/// The larger that is not NaN. A NaN still spoils its slice, by way of the sum.
#[inline(always)]
fn larger(top: f32, x: f32) -> f32 {
    if x > top { x } else { top }
}

#[inline(always)]
pub fn largest(row: &[f32]) -> f32 {
    fold_row(row, f32::NEG_INFINITY, larger, larger)
}

/// The largest in `row`, and the sum of the exponentials of each one's distance below it.
#[inline(always)]
pub fn top_and_total(row: &[f32]) -> [f32; 2] {
    let (top, mut total, mut weights) = (largest(row), 0.0, [0.0; 256]);
    for part in row.chunks(weights.len()) {
        for (weight, x) in weights.iter_mut().zip(part) {
            *weight = decay(x - top);
        }
        total += f64::from(sum_of(&weights[..part.len()], |x| x));
    }
    [top, total as f32]
}

/// Replaces each row of scores by the softmax of `sharpness` times those scores.
///
/// The exponentials of several rows are taken in one loop, whose lanes are full however short a row is.
pub fn softmax_in_place(rows: &mut [f32], width: usize, sharpness: f32) {
    vectorized!(for rows in rows.chunks_mut(BLOCK.next_multiple_of(width)) {
        for row in rows.chunks_mut(width) {
            let top = largest(row);
            row.iter_mut().for_each(|x| *x = (*x - top) * sharpness);
        }
        for x in &mut *rows {
            *x = decay(*x);
        }
        for row in rows.chunks_mut(width) {
            let scale = sum_of(row, |x| x).recip();
            row.iter_mut().for_each(|x| *x *= scale);
        }
    });
}

/// Turns the gradients for a softmax's `probabilities` into those for its scores.
pub fn gradient_in_place(grads: &mut [f32], probabilities: &[f32], width: usize, sharpness: f32) {
    vectorized!(for (grads, probabilities) in
        grads.chunks_mut(width).zip(probabilities.chunks(width))
    {
        let mean = sum_of_pairs(grads, probabilities, |grad, probability| grad * probability);
        for (grad, probability) in grads.iter_mut().zip(probabilities) {
            *grad = (*grad - mean) * probability * sharpness;
        }
    });
}

/// The softmax along `axis`, or its logarithm.
pub fn forward(scores: &Data, axis: usize, is_log: bool) -> Array {
    by_slices(
        [scores],
        axis,
        &|[scores], width, out| along_rows(scores, width, is_log, out),
        &|[scores], pitch, out| down_columns(scores, pitch, is_log, out),
    )
}

/// Fills `out` from as much of each input. It is told the width of a row.
type OnRows<'a, const N: usize> = dyn Fn([&[f32]; N], usize, &mut [f32]) + Sync + 'a;
/// The same for a strip of columns. It is told how far apart the inputs' rows are.
type OnColumns<'a, const N: usize> = dyn Fn([&[f32]; N], usize, &mut [&mut [f32]]) + Sync + 'a;

fn by_slices<const N: usize>(
    inputs: [&Data; N],
    axis: usize,
    rows: &OnRows<N>,
    columns: &OnColumns<N>,
) -> Array {
    let (shape, dims) = (inputs[0].shape(), inputs[0].dims());
    let mut order = Order::of(shape, inputs[0].strides());
    // A few long columns are better made into rows.
    let [_, length, inner] = order.around(shape, axis);
    if axis + 1 == dims || inner < 2 * LANES && length > 4 * inner {
        order = Order::ending_with(axis, dims);
    }
    let ([_, length, inner], all) = (order.around(shape, axis), inputs.map(|x| order.dense(x)));
    let from = |first: usize| all.each_ref().map(|x| &x[first..]);
    let result = order.data(shape, |out| match inner {
        1 => thread_pool::pieces(out, (GRAIN / 2).next_multiple_of(length), |first, out| {
            let (inputs, count) = (from(first).map(|x| &x[..out.len()]), out.len() / length);
            if length >= 2 * LANES || count < LANES {
                return rows(inputs, length, out);
            }
            // Rows too short to fill the lanes are turned into columns, and back.
            let mut turned = buffers::take((N + 1) * out.len());
            let (results, copies) = turned.split_at_mut(out.len());
            for (x, copy) in inputs.iter().zip(copies.chunks_mut(out.len())) {
                Matrix::dense(x, length).transposed().copy_to(copy, count);
            }
            let copies = std::array::from_fn(|i| &copies[i * out.len()..]);
            columns(
                copies,
                count,
                &mut Vec::from_iter(results.chunks_mut(count)),
            );
            Matrix::dense(results, count)
                .transposed()
                .copy_to(out, length);
        }),
        _ => thread_pool::blocks(
            out,
            inner,
            [length, strip(length, inner)],
            &|[top, column], out| columns(from(top * inner + column), inner, out),
        ),
    });
    result.into()
}

fn along_rows(scores: &[f32], width: usize, is_log: bool, out: &mut [f32]) {
    if !is_log && width < 8 * LANES {
        out.copy_from_slice(scores);
        return softmax_in_place(out, width, 1.0);
    }
    vectorized!(
        for (out, row) in out.chunks_mut(width).zip(scores.chunks(width)) {
            let top = largest(row);
            for (out, x) in out.iter_mut().zip(row) {
                *out = decay(x - top);
            }
            let total = sum_of(out, |x| x);
            if is_log {
                let log = total.ln();
                out.iter_mut()
                    .zip(row)
                    .for_each(|(out, x)| *out = x - top - log);
            } else {
                out.iter_mut().for_each(|x| *x *= total.recip());
            }
        }
    );
}

/// The rows of `scores` are `pitch` apart.
fn down_columns(scores: &[f32], pitch: usize, is_log: bool, out: &mut [&mut [f32]]) {
    let (height, width) = (out.len(), out[0].len());
    let (mut tops, mut totals) = (vec![f32::NEG_INFINITY; width], vec![0.0; width]);
    vectorized!({
        for row in scores.chunks(pitch).take(height) {
            tops.iter_mut()
                .zip(row)
                .for_each(|(top, &x)| *top = larger(*top, x));
        }
        for (out, row) in out.iter_mut().zip(scores.chunks(pitch)) {
            for ((out, x), top) in out.iter_mut().zip(row).zip(&tops) {
                *out = decay(x - top);
            }
            totals
                .iter_mut()
                .zip(&**out)
                .for_each(|(total, &x)| *total += f64::from(x));
        }
        let mut factors = Vec::from_iter(totals.iter().map(|&total| total as f32));
        for total in &mut factors {
            *total = if is_log { log(*total) } else { total.recip() };
        }
        for (out, row) in out.iter_mut().zip(scores.chunks(pitch)) {
            if is_log {
                let all = out.iter_mut().zip(row).zip(tops.iter().zip(&factors));
                all.for_each(|((out, x), (top, log))| *out = x - top - log);
            } else {
                out.iter_mut()
                    .zip(&factors)
                    .for_each(|(out, scale)| *out *= scale);
            }
        }
    });
}

/// The gradient for the scores, given that for the `output` of [`forward`].
pub fn backward(grad: &Data, output: &Data, axis: usize, is_log: bool) -> Array {
    let rows = |[outputs, grads]: [&[f32]; 2], width, out: &mut [f32]| {
        let rows = grads.chunks(width).zip(outputs.chunks(width));
        vectorized!(for (out, (grads, ys)) in out.chunks_mut(width).zip(rows) {
            let total = match is_log {
                true => sum_of(grads, |grad| grad),
                false => sum_of_pairs(grads, ys, |grad, y| grad * y),
            };
            pass_back(grads, ys, |_| total, is_log, out);
        })
    };
    let columns = |[outputs, grads]: [&[f32]; 2], pitch, out: &mut [&mut [f32]]| {
        let rows = grads.chunks(pitch).zip(outputs.chunks(pitch));
        let mut totals = vec![0.0; out[0].len()];
        vectorized!({
            for (grads, ys) in rows.clone().take(out.len()) {
                for ((total, &grad), y) in totals.iter_mut().zip(grads).zip(ys) {
                    *total += f64::from(if is_log { grad } else { grad * y });
                }
            }
            let totals = Vec::from_iter(totals.iter().map(|&total| total as f32));
            for (out, (grads, ys)) in out.iter_mut().zip(rows) {
                let totals = &totals[..out.len()];
                pass_back(grads, ys, |j| totals[j], is_log, out);
            }
        })
    };
    by_slices([output, grad], axis, &rows, &columns)
}

#[inline(always)]
fn pass_back(
    grads: &[f32],
    ys: &[f32],
    total: impl Fn(usize) -> f32,
    is_log: bool,
    out: &mut [f32],
) {
    let (grads, ys) = (&grads[..out.len()], &ys[..out.len()]);
    if is_log {
        for j in 0..out.len() {
            out[j] = grads[j] - decay(ys[j]) * total(j);
        }
    } else {
        for j in 0..out.len() {
            out[j] = (grads[j] - total(j)) * ys[j];
        }
    }
}
