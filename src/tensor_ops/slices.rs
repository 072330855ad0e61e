//! Kernels that move along one axis in order. Every backend on the CPU shares these.
//!
//! A *slice* is the elements whose indices differ only on that axis. Walking an array with the
//! axis's stride set to 0, or its size set to 1, visits the start of each slice.

use super::Element;
use super::dtype::Stored;
use super::formulas::Arithmetic;
use super::host::{output, replaced};
use super::walk::Runs;
use crate::tensor_data::{TensorData, strides_from_shape};

pub(super) fn argmax<T: Arithmetic>(x: &TensorData<T>, axis: usize) -> TensorData<i64> {
    let shape = replaced(x.shape(), axis, 1);
    let mut winners = Vec::new();
    Runs::new(&shape, [x.strides()], [x.offset()]).each_element(|[start]| {
        let at = |i: usize| x.storage()[start + i * x.strides()[axis]];
        let beats = |new: T, best: T| !best.is_nan() && (new > best || new.is_nan());
        let keep_best = |best, i| if beats(at(i), at(best)) { i } else { best };
        winners.push((1..x.shape()[axis]).fold(0, keep_best) as i64);
    });
    output(winners, &shape)
}

pub(super) fn cumsum<T: Arithmetic>(x: &TensorData<T>, axis: usize) -> TensorData<T> {
    let mut totals = vec![T::default(); x.size()];
    let strides = strides_from_shape(x.shape());
    let slices = replaced(x.shape(), axis, x.shape()[axis].min(1));
    Runs::new(&slices, [x.strides(), &strides], [x.offset(), 0]).each_element(|[from, to]| {
        let mut total = T::Total::default();
        for i in 0..x.shape()[axis] {
            total = total.plus(x.storage()[from + i * x.strides()[axis]].cast());
            totals[to + i * strides[axis]] = total.cast();
        }
    });
    output(totals, x.shape())
}

pub(super) fn gather<T: Element>(
    x: &TensorData<T>,
    axis: usize,
    index: &TensorData<i64>,
) -> Result<TensorData<T>, i64> {
    let (length, stride) = (x.shape()[axis], x.strides()[axis]);
    let slices = replaced(x.strides(), axis, 0);
    let runs = Runs::new(
        index.shape(),
        [&slices, index.strides()],
        [x.offset(), index.offset()],
    );
    let (storage, choices) = (x.storage(), index.storage());
    let mut picked = vec![T::default(); index.size()];
    let mut outside = None;
    let (run_length, steps) = (runs.length, runs.steps);
    for (run, [slice, at]) in picked.chunks_mut(run_length).zip(runs) {
        for (i, slot) in run.iter_mut().enumerate() {
            let choice = choices[at + i * steps[1]];
            match usize::try_from(choice) {
                Ok(k) if k < length => *slot = storage[slice + i * steps[0] + k * stride],
                _ => outside = outside.or(Some(choice)),
            }
        }
    }
    outside.map_or_else(|| Ok(output(picked, index.shape())), Err)
}

pub(super) fn scatter_add<T: Arithmetic>(
    values: &TensorData<T>,
    axis: usize,
    index: &TensorData<i64>,
    shape: &[usize],
) -> TensorData<T> {
    let mut totals = vec![T::default(); shape.iter().product()];
    let strides = strides_from_shape(shape);
    let slices = replaced(&strides, axis, 0);
    let all_strides = [&slices[..], index.strides(), values.strides()];
    let runs = Runs::new(
        index.shape(),
        all_strides,
        [0, index.offset(), values.offset()],
    );
    runs.each_element(|[slice, at, from]| {
        let total = &mut totals[slice + index.storage()[at] as usize * strides[axis]];
        *total = total.plus(values.storage()[from]);
    });
    output(totals, shape)
}

pub(super) fn place<T: Element>(
    parts: &[(&TensorData<T>, usize)],
    axis: usize,
    step: usize,
    shape: &[usize],
) -> TensorData<T> {
    let mut whole = vec![T::default(); shape.iter().product()];
    let dense = strides_from_shape(shape);
    let strides = replaced(&dense, axis, dense[axis].saturating_mul(step));
    for (part, start) in parts {
        let offsets = [part.offset(), start * dense[axis]];
        let runs = Runs::new(part.shape(), [part.strides(), &strides], offsets);
        runs.each_element(|[from, to]| whole[to] = part.storage()[from]);
    }
    output(whole, shape)
}
