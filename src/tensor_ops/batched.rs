//! Runs the kernels for one image or one row over all those of a contiguous array.

use num_traits::Float;

use super::host::{Loops, output};
use super::layer_norm::{self, RowGradients};
use super::{Element, Window, columns};
use crate::tensor_data::TensorData;

/// About how many elements make one job.
const JOB: usize = 1 << 14;

fn elements<T: Copy>(x: &TensorData<T>) -> &[T] {
    x.as_slice().expect("the caller made it contiguous")
}

/// An array of `shape`, begun as zeros, of which `work` makes each part from the same part of `x`.
fn by_parts<L: Loops, T: Element>(
    x: &TensorData<T>,
    parts: usize,
    shape: &[usize],
    work: &(dyn Fn(&[T], &mut [T]) + Sync),
) -> TensorData<T> {
    let mut results = vec![T::default(); shape.iter().product()];
    if x.size() > 0 {
        let (from, to) = (x.size() / parts, results.len() / parts);
        let count = JOB.div_ceil(from.max(to));
        let jobs = (elements(x).chunks(count * from)).zip(results.chunks_mut(count * to));
        L::each(jobs, |(xs, results)| {
            (xs.chunks(from).zip(results.chunks_mut(to))).for_each(|(x, result)| work(x, result));
        });
    }
    output(results, shape)
}

pub(super) fn im2col<L: Loops, T: Element>(x: &TensorData<T>, window: Window) -> TensorData<T> {
    let (batch, &image) = x.shape().split_last_chunk().expect("it has two axes");
    let shape = [batch, &window.size, &window.places(image)].concat();
    by_parts::<L, T>(x, batch.iter().product(), &shape, &|x, result| {
        columns::im2col(x, image, window, result);
    })
}

pub(super) fn col2im<L: Loops, T: Element + Float>(
    x: &TensorData<T>,
    window: Window,
    image: [usize; 2],
) -> TensorData<T> {
    let batch = &x.shape()[..x.dims() - 4];
    let shape = [batch, &image].concat();
    by_parts::<L, T>(x, batch.iter().product(), &shape, &|x, result| {
        columns::col2im(x, image, window, result);
    })
}

pub(super) fn layer_norm<L: Loops, T: Element + Float>(
    [x, weight, bias]: [&TensorData<T>; 3],
    epsilon: f64,
) -> TensorData<T> {
    let (weight, bias, epsilon) = (elements(weight), elements(bias), T::from_float(epsilon));
    by_parts::<L, T>(x, x.size() / weight.len(), x.shape(), &|row, result| {
        layer_norm::forward(row, weight, bias, epsilon, result);
    })
}

pub(super) fn layer_norm_backward<L: Loops, T: Element + Float>(
    [grad, x, weight]: [&TensorData<T>; 3],
    epsilon: f64,
) -> [TensorData<T>; 3] {
    let (width, epsilon) = (weight.size(), T::from_float(epsilon));
    // Each job has its own totals, and enough rows that those take little room.
    let job = JOB.div_ceil(width).max(16) * width;
    let mut x_grad = vec![T::zero(); x.size()];
    let mut totals = vec![T::zero(); x.size().div_ceil(job) * 2 * width];
    let jobs = (elements(grad).chunks(job).zip(elements(x).chunks(job)))
        .zip(x_grad.chunks_mut(job).zip(totals.chunks_mut(2 * width)));
    L::each(jobs, |((grads, xs), (x_grads, totals))| {
        let (weight_grad, bias_grad) = totals.split_at_mut(width);
        let rows = grads.chunks(width).zip(xs.chunks(width));
        for ((grad, x), x_grad) in rows.zip(x_grads.chunks_mut(width)) {
            let out = RowGradients {
                x: x_grad,
                weight: weight_grad,
                bias: bias_grad,
            };
            layer_norm::backward(grad, x, elements(weight), epsilon, out);
        }
    });
    let total = |first: usize| {
        let sum = |i| {
            totals[i..]
                .iter()
                .step_by(2 * width)
                .fold(T::zero(), |sum, &x| sum + x)
        };
        output((first..first + width).map(sum).collect(), weight.shape())
    };
    [output(x_grad, x.shape()), total(0), total(width)]
}
