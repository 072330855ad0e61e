//! Softmax along the last axis, attention's masked softmax, and cross-entropy.
//!
//! Composed, a softmax is five trips through memory. Here a few rows at a time go through every stage
//! while they are in the fastest cache. The exponentials of those rows are taken in one loop, so its
//! vectors are full however short a row is.

use super::simd::{LANES, fold, sum_of, sum_of_pairs, vectorized};
use super::source::dense;
use super::{GRAIN, buffers, crew, math};
use crate::tensor_data::TensorData;
use crate::tensor_ops::{Array, IGNORED_LABEL};

type Data = TensorData<f32>;

/// About how many elements go through the stages together.
const BLOCK: usize = 2048;

/// Gives `work` each block of whole rows of `out`, and the number of its first row.
fn by_blocks(out: &mut [f32], width: usize, work: &(dyn Fn(usize, &mut [f32]) + Sync)) {
    let block = BLOCK.next_multiple_of(width);
    crew::pieces(out, (GRAIN / 2).next_multiple_of(block), |first, out| {
        for (number, out) in out.chunks_mut(block).enumerate() {
            work((first + number * block) / width, out);
        }
    });
}

/// The largest that is not NaN. A NaN still spoils its row, by way of the sum.
#[inline(always)]
fn largest(row: &[f32]) -> f32 {
    fold::<LANES, _>([row, row], f32::NEG_INFINITY, |x, _| x, |top, x| if x > top { x } else { top })
}

/// Replaces each score by the exponential of its distance below the largest in its row.
#[inline(always)]
fn exponentiate(rows: &mut [f32], width: usize) {
    for row in rows.chunks_mut(width) {
        let top = largest(row);
        row.iter_mut().for_each(|x| *x -= top);
    }
    for x in rows {
        *x = math::exp(*x);
    }
}

/// Replaces each row of scores by its softmax, times `gain`.
fn softmax_in_place(rows: &mut [f32], width: usize, gain: f32) {
    vectorized(#[inline(always)] move || {
        exponentiate(rows, width);
        for row in rows.chunks_mut(width) {
            let scale = gain / sum_of(row, |x| x);
            row.iter_mut().for_each(|x| *x *= scale);
        }
    });
}

/// The softmax of `x` times `scale`. With a `lead`, row `i` of each matrix has only the columns
/// `0..=i + lead`.
pub fn forward(x: &Data, scale: f32, lead: Option<usize>) -> Array {
    let (scores, width) = (dense(x), x.shape()[x.dims() - 1]);
    buffers::array(x.shape(), |out| {
        by_blocks(out, width, &|first, out| {
            let (scores, scaled) = (&scores[first * width..], &mut *out);
            vectorized(#[inline(always)] move || {
                scaled.iter_mut().zip(scores).for_each(|(out, x)| *out = x * scale);
            });
            if let Some(lead) = lead {
                let height = x.shape()[x.dims() - 2];
                for (number, row) in (first..).zip(out.chunks_mut(width)) {
                    row[width.min(number % height + lead + 1)..].fill(f32::NEG_INFINITY);
                }
            }
            softmax_in_place(out, width, 1.0);
        });
    })
}

/// The gradient for the scores of [`forward`], from that for its `chances`.
pub fn backward(grad: &Data, chances: &Data, scale: f32) -> Array {
    let (grads, all_chances, width) = (dense(grad), dense(chances), grad.shape()[grad.dims() - 1]);
    buffers::array(grad.shape(), |out| {
        by_blocks(out, width, &|first, out| {
            let rows = grads[first * width..].chunks(width).zip(all_chances[first * width..].chunks(width));
            vectorized(#[inline(always)] move || {
                for (out, (grads, chances)) in out.chunks_mut(width).zip(rows) {
                    let mean = sum_of_pairs(grads, chances, |grad, chance| grad * chance);
                    for ((out, grad), chance) in out.iter_mut().zip(grads).zip(chances) {
                        *out = (grad - mean) * chance * scale;
                    }
                }
            });
        });
    })
}

/// The labels, and how many of them count. `None` if one is no class, or the layout is unusual.
fn checked(labels: &TensorData<i64>, classes: usize) -> Option<(&[i64], usize)> {
    let labels = labels.as_slice()?;
    let counted = || labels.iter().filter(|&&label| label != IGNORED_LABEL);
    counted().all(|&label| (label as u64) < classes as u64).then(|| (labels, counted().count()))
}

pub fn cross_entropy(logits: &Data, labels: &TensorData<i64>) -> Option<Array> {
    let classes = logits.shape()[1];
    let ((labels, count), logits) = (checked(labels, classes)?, dense(logits));
    let (rows, mut losses) = (BLOCK.div_ceil(classes), buffers::take(labels.len()));
    crew::pieces(&mut losses, 4 * rows, |first, losses| {
        let logits = &logits[first * classes..][..losses.len() * classes];
        let mut weights = buffers::take(logits.len());
        weights.copy_from_slice(logits);
        vectorized(#[inline(always)] || {
            exponentiate(&mut weights, classes);
            let rows = logits.chunks(classes).zip(weights.chunks(classes));
            for ((loss, &label), (logits, weights)) in losses.iter_mut().zip(&labels[first..]).zip(rows) {
                *loss = match label {
                    IGNORED_LABEL => 0.0,
                    _ => sum_of(weights, |x| x).ln() - (logits[label as usize] - largest(logits)),
                };
            }
        });
    });
    let total: f64 = losses.iter().map(|&loss| f64::from(loss)).sum();
    Some(buffers::array(&[], |out| out[0] = (total / count as f64) as f32))
}

/// The gradient for the logits: their softmax, less 1 at the label, over the count.
pub fn cross_entropy_backward(grad: &Data, logits: &Data, labels: &TensorData<i64>) -> Option<Array> {
    let classes = logits.shape()[1];
    let ((labels, count), scores) = (checked(labels, classes)?, dense(logits));
    let share = dense(grad)[0] / count as f32;
    Some(buffers::array(logits.shape(), |out| {
        by_blocks(out, classes, &|first, out| {
            out.copy_from_slice(&scores[first * classes..][..out.len()]);
            softmax_in_place(out, classes, share);
            for (row, &label) in out.chunks_mut(classes).zip(&labels[first..]) {
                match label {
                    IGNORED_LABEL => row.fill(0.0),
                    _ => row[label as usize] -= share,
                }
            }
        });
    }))
}
