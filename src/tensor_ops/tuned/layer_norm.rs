//! Layer normalisation, and RMS normalisation, which is the same with no mean and no bias.
//!
//! The formulas are those of [`tensor_ops::layer_norm`](crate::tensor_ops::layer_norm). There each sum
//! is one dependency chain, which the compiler may not reorder. Here it is a vector of accumulators.

use super::strided::dense;
use super::{GRAIN, buffers, reduce, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Array;
use crate::tensor_ops::simd::{LANES, fold, sum_of, sum_of_pairs};

type Data = TensorData<f32>;

/// Fills `normal` with `row` at a mean square of 1, first taken to mean 0 if it `is_centred`. Returns
/// the scale that took it there.
#[inline(always)]
fn normalize(row: &[f32], is_centred: bool, epsilon: f64, normal: &mut [f32]) -> f32 {
    let count = row.len() as f32;
    let mean = if is_centred {
        sum_of(row, |x| x) / count
    } else {
        0.0
    };
    let variance = sum_of(row, |x| (x - mean) * (x - mean)) / count;
    let padded = variance + epsilon as f32;
    // The rounding of a mean that is large beside the spread would show, and a square may overflow.
    if mean * mean > 16.0 * variance || !padded.is_normal() {
        return normalize_in_f64(row, is_centred, epsilon, normal);
    }
    let scale = padded.sqrt().recip();
    for (normal, x) in normal.iter_mut().zip(row) {
        *normal = (x - mean) * scale;
    }
    scale
}

fn normalize_in_f64(row: &[f32], is_centred: bool, epsilon: f64, normal: &mut [f32]) -> f32 {
    let mean = if is_centred {
        mean_in_f64(row, |x| x)
    } else {
        0.0
    };
    let variance = mean_in_f64(row, |x| (x - mean) * (x - mean));
    let scale = (variance + epsilon).sqrt().recip();
    for (normal, &x) in normal.iter_mut().zip(row) {
        *normal = ((f64::from(x) - mean) * scale) as f32;
    }
    scale as f32
}

fn mean_in_f64(row: &[f32], term: impl Fn(f64) -> f64) -> f64 {
    fold::<LANES, _, _>([row, row], 0.0, |x, _| term(x.into()), |a, b| a + b) / row.len() as f64
}

/// With no bias, it is an RMS norm.
pub fn forward(x: &Data, weight: &Data, bias: Option<&Data>, epsilon: f64) -> Array {
    let (rows, weight, bias) = (dense(x), dense(weight), bias.map(dense));
    let (weight, bias, width) = (&*weight, bias.as_deref(), weight.len());
    buffers::array(x.shape(), |out| {
        thread_pool::pieces(out, (GRAIN / 2).next_multiple_of(width), |first, out| {
            vectorized!(
                for (out, row) in out.chunks_mut(width).zip(rows[first..].chunks(width)) {
                    normalize(row, bias.is_some(), epsilon, out);
                    let weighted = out.iter_mut().zip(weight);
                    match bias {
                        Some(bias) => weighted
                            .zip(bias)
                            .for_each(|((out, &weight), &bias)| *out = out.mul_add(weight, bias)),
                        None => weighted.for_each(|(out, weight)| *out *= weight),
                    }
                }
            )
        });
    })
}

/// The gradients for the input, the weight and the bias.
pub fn backward([grad, x, weight]: [&Data; 3], is_centred: bool, epsilon: f64) -> [Array; 3] {
    let (grads, rows, weights) = (dense(grad), dense(x), dense(weight));
    let (weights, width) = (&*weights, weights.len());
    // Each job has its own accumulators, and enough rows that those take little room.
    let job = (GRAIN / 2).div_ceil(width).max(32) * width;
    let jobs = x.size().div_ceil(job);
    let [mut for_weight, mut for_bias] = [(); 2].map(|()| buffers::take(jobs * width));
    let for_x = buffers::array(x.shape(), |out| {
        let totals = for_weight.chunks_mut(width).zip(for_bias.chunks_mut(width));
        thread_pool::each(
            out.chunks_mut(job).zip(totals).enumerate(),
            |(number, (out, (for_weight, for_bias)))| {
                let inputs = grads[number * job..]
                    .chunks(width)
                    .zip(rows[number * job..].chunks(width));
                let inner = &mut *buffers::take(width);
                for_weight.fill(0.0);
                for_bias.fill(0.0);
                vectorized!(
                    for ((grad, row), out) in inputs.zip(out.chunks_mut(width)) {
                        let scale = normalize(row, is_centred, epsilon, out);
                        row_gradients([grad, out, weights], inner, for_weight, for_bias);
                        let mean = if is_centred {
                            sum_of(inner, |x| x) / width as f32
                        } else {
                            0.0
                        };
                        let along = sum_of_pairs(inner, out, |x, normal| x * normal) / width as f32;
                        for (out, inner) in out.iter_mut().zip(&*inner) {
                            *out = (inner - out.mul_add(along, mean)) * scale;
                        }
                    }
                )
            },
        );
    });
    let total =
        |parts: &[f32]| buffers::array(weight.shape(), |out| reduce::sum(parts, jobs, width, out));
    [for_x, total(&for_weight), total(&for_bias)]
}

/// Passes one row's gradient to the weight, the bias and, in `inner`, the normalised row.
#[inline(always)]
fn row_gradients(
    [grad, normal, weight]: [&[f32]; 3],
    inner: &mut [f32],
    for_weight: &mut [f32],
    for_bias: &mut [f32],
) {
    let width = grad.len();
    let (normal, weight, inner) = (&normal[..width], &weight[..width], &mut inner[..width]);
    let (for_weight, for_bias) = (&mut for_weight[..width], &mut for_bias[..width]);
    for i in 0..width {
        inner[i] = grad[i] * weight[i];
        for_weight[i] = grad[i].mul_add(normal[i], for_weight[i]);
        for_bias[i] += grad[i];
    }
}
