//! Kernels that move along one axis in order. Every backend on the CPU shares these.
//!
//! A *lane* is the elements whose indices differ only on that axis. Walking an array with the
//! axis's stride set to 0, or its size set to 1, visits the start of each lane.

use super::Element;
use super::dtype::Stored;
use super::formulas::Number;
use super::host::{output, replaced};
use super::walk::Walk;
use crate::tensor_data::{TensorData, strides_from_shape};

pub(super) fn argmax<T: Number>(x: &TensorData<T>, axis: usize) -> TensorData<i64> {
    let shape = replaced(x.shape(), axis, 1);
    let mut winners = Vec::new();
    Walk::new(&shape, [x.strides()], [x.offset()]).for_each(|[start]| {
        let at = |i: usize| x.storage()[start + i * x.strides()[axis]];
        let beats = |new: T, best: T| !best.is_nan() && (new > best || new.is_nan());
        let keep_best = |best, i| if beats(at(i), at(best)) { i } else { best };
        winners.push((1..x.shape()[axis]).fold(0, keep_best) as i64);
    });
    output(winners, &shape)
}

pub(super) fn cumsum<T: Number>(x: &TensorData<T>, axis: usize) -> TensorData<T> {
    let mut totals = vec![T::default(); x.size()];
    let strides = strides_from_shape(x.shape());
    let lanes = replaced(x.shape(), axis, x.shape()[axis].min(1));
    Walk::new(&lanes, [x.strides(), &strides], [x.offset(), 0]).for_each(|[from, to]| {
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
    let lanes = replaced(x.strides(), axis, 0);
    let walk = Walk::new(
        index.shape(),
        [&lanes, index.strides()],
        [x.offset(), index.offset()],
    );
    let (storage, choices) = (x.storage(), index.storage());
    let mut picked = vec![T::default(); index.size()];
    let mut outside = None;
    walk.runs(&mut |run, [lane, at]| {
        for (i, slot) in picked[run].iter_mut().enumerate() {
            let choice = choices[at + i * walk.steps[1]];
            match usize::try_from(choice) {
                Ok(k) if k < length => *slot = storage[lane + i * walk.steps[0] + k * stride],
                _ => outside = outside.or(Some(choice)),
            }
        }
    });
    outside.map_or_else(|| Ok(output(picked, index.shape())), Err)
}

pub(super) fn scatter_add<T: Number>(
    values: &TensorData<T>,
    axis: usize,
    index: &TensorData<i64>,
    shape: &[usize],
) -> TensorData<T> {
    let mut totals = vec![T::default(); shape.iter().product()];
    let strides = strides_from_shape(shape);
    let lanes = replaced(&strides, axis, 0);
    let all_strides = [&lanes[..], index.strides(), values.strides()];
    let walk = Walk::new(
        index.shape(),
        all_strides,
        [0, index.offset(), values.offset()],
    );
    walk.for_each(|[lane, at, from]| {
        let total = &mut totals[lane + index.storage()[at] as usize * strides[axis]];
        *total = total.plus(values.storage()[from]);
    });
    output(totals, shape)
}

pub(super) fn place<'a, T: Element>(
    parts: impl Iterator<Item = (&'a TensorData<T>, usize)>,
    axis: usize,
    step: usize,
    shape: &[usize],
) -> TensorData<T> {
    let mut whole = vec![T::default(); shape.iter().product()];
    let dense = strides_from_shape(shape);
    let strides = replaced(&dense, axis, dense[axis].saturating_mul(step));
    for (part, start) in parts {
        let offsets = [part.offset(), start * dense[axis]];
        let walk = Walk::new(part.shape(), [part.strides(), &strides], offsets);
        walk.for_each(|[from, to]| whole[to] = part.storage()[from]);
    }
    output(whole, shape)
}
