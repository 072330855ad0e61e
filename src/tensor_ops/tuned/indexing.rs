//! Gathering and scattering.
//!
//! An embedding or a minibatch has one index for a whole row, which is then copied in one go. For any
//! other index the axis is made the last, so that the jumps stay inside a row that is in the cache.
//!
//! A kernel gives `None`, and leaves the work to the general one, if the index is out of range or is
//! much smaller than the array.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::order::{Order, around};
use super::strided::{Elements, StridedReader, dense};
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::formulas::Arithmetic;
use crate::tensor_ops::{Element, Results};

type Index = TensorData<i64>;

/// The most jobs among which the rows of a table are shared. Each looks through the whole index.
const MOST_JOBS: usize = 16;

fn fits(shape: &[usize], axis: usize, index: &Index) -> bool {
    let agrees = |other: usize| other == axis || shape[other] == index.shape()[other];
    index.size() > 0 && shape[axis] > 0 && (0..shape.len()).all(agrees)
}

/// Whether `index` has the same numbers along `axis` everywhere.
fn is_shared(index: &Index, axis: usize) -> bool {
    let repeats = |other: usize| index.shape()[other] == 1 || index.strides()[other] == 0;
    (0..index.dims()).all(|other| other == axis || repeats(other))
}

/// The numbers along `axis`, if `index` [`is_shared`], and all are below `length`.
fn chosen(index: &Index, axis: usize, length: usize) -> Option<Vec<usize>> {
    if !is_shared(index, axis) {
        return None;
    }
    let number = |i: usize| index.storage()[index.offset() + i * index.strides()[axis]] as usize;
    let numbers = Vec::from_iter((0..index.shape()[axis]).map(number));
    numbers
        .iter()
        .all(|&number| number < length)
        .then_some(numbers)
}

/// The rows of an index whose axis has been made the last.
struct Rows<'a> {
    all: Elements<'a, i64>,
    count: usize,
}

impl<'a> Rows<'a> {
    fn new(index: &'a Index, axis: usize, order: &Order) -> Self {
        let count = index.shape()[axis];
        let all = match is_shared(index, axis) && index.strides()[axis] == 1 {
            true => Elements::Borrowed(&index.storage()[index.offset()..][..count]),
            false => order.dense(index),
        };
        Self { all, count }
    }

    fn row(&self, number: usize) -> &[i64] {
        let start = if self.all.len() == self.count {
            0
        } else {
            number * self.count
        };
        &self.all[start..][..self.count]
    }
}

pub fn gather<T: Element>(x: &TensorData<T>, axis: usize, index: &Index) -> Option<TensorData<T>> {
    if !fits(x.shape(), axis, index) {
        return None;
    }
    let (order, count) = (Order::of(x.shape(), x.strides()), index.shape()[axis]);
    let [_, length, inner] = order.around(x.shape(), axis);
    let numbers = chosen(index, axis, length);
    if let Some(numbers) = numbers.as_ref().filter(|_| inner > 1) {
        let x = order.view(x);
        let (reader, all) = (StridedReader::new(&x, x.shape(), x.strides()), x.as_slice());
        return Some(order.data(index.shape(), |out| {
            thread_pool::pieces(out, GRAIN.next_multiple_of(inner), |first, out| {
                for (row, out) in (first / inner..).zip(out.chunks_mut(inner)) {
                    let start = (row / count * length + numbers[row % count]) * inner;
                    match all {
                        Some(all) => out.copy_from_slice(&all[start..][..inner]),
                        None => reader.copy_to(start, out),
                    }
                }
            });
        }));
    }
    let order = Order::ending_with(axis, x.dims());
    // Copying all of `x` would not pay for a few of its elements.
    if length > 8 * count && !order.view(x).is_contiguous() {
        return None;
    }
    let (all, rows, strayed) = (
        order.dense(x),
        Rows::new(index, axis, &order),
        AtomicBool::new(false),
    );
    let picked = order.data(index.shape(), |out| {
        thread_pool::pieces(out, (GRAIN / 2).next_multiple_of(count), |first, out| {
            for (number, out) in (first / count..).zip(out.chunks_mut(count)) {
                let row = &all[number * length..][..length];
                for (out, &place) in out.iter_mut().zip(rows.row(number)) {
                    match row.get(place as usize) {
                        Some(x) => *out = *x,
                        None => return strayed.store(true, Relaxed),
                    }
                }
            }
        });
    });
    (!strayed.into_inner()).then_some(picked)
}

/// Adds each of `values` into zeros of `shape`.
pub fn scatter_add<T: Arithmetic>(
    values: &TensorData<T>,
    axis: usize,
    index: &Index,
    shape: &[usize],
) -> Option<TensorData<T>> {
    if !fits(shape, axis, index) {
        return None;
    }
    let ([outer, length, inner], count) = (around(shape, axis), index.shape()[axis]);
    let Some(numbers) = chosen(index, axis, length).filter(|_| inner > 1) else {
        return scatter(None, values, axis, index, shape, T::plus);
    };
    let values = dense(values);
    // A job owns some rows of the result, so that their sums are made in the order of the index.
    let rows = GRAIN
        .div_ceil(inner)
        .max(length.div_ceil(MOST_JOBS.div_ceil(outer)));
    Some(buffers::data(shape, |out: &mut [T]| {
        thread_pool::pieces(out, rows * inner, |first, out| {
            out.fill(T::default());
            let own = first / inner..(first + out.len()) / inner;
            vectorized!(for slab in own.start / length..own.end.div_ceil(length) {
                for (number, values) in numbers
                    .iter()
                    .zip(values[slab * count * inner..].chunks(inner))
                {
                    if own.contains(&(slab * length + number)) {
                        let totals = &mut out[(slab * length + number - own.start) * inner..];
                        for (total, &x) in totals.iter_mut().zip(values) {
                            *total = total.plus(x);
                        }
                    }
                }
            })
        });
    }))
}

/// `base`, or zeros, with each of `values` in turn brought in by `combine` where `index` says.
pub fn scatter<T: Element>(
    base: Option<&TensorData<T>>,
    values: &TensorData<T>,
    axis: usize,
    index: &Index,
    shape: &[usize],
    combine: impl Fn(T, T) -> T + Sync,
) -> Option<TensorData<T>> {
    if !fits(shape, axis, index) {
        return None;
    }
    let (order, length, count) = (
        Order::ending_with(axis, shape.len()),
        shape[axis],
        index.shape()[axis],
    );
    let (base, values) = (base.map(|base| order.dense(base)), order.dense(values));
    let (rows, strayed) = (Rows::new(index, axis, &order), AtomicBool::new(false));
    let written = order.data(shape, |out| {
        thread_pool::pieces(
            out,
            (GRAIN / 2).div_ceil(length.max(count)) * length,
            |first, out| {
                match &base {
                    Some(base) => out.copy_from_slice(&base[first..][..out.len()]),
                    None => out.fill(T::default()),
                }
                for (number, out) in (first / length..).zip(out.chunks_mut(length)) {
                    for (&place, &x) in rows.row(number).iter().zip(&values[number * count..]) {
                        match out.get_mut(place as usize) {
                            Some(out) => *out = combine(*out, x),
                            None => return strayed.store(true, Relaxed),
                        }
                    }
                }
            },
        );
    });
    (!strayed.into_inner()).then_some(written)
}

/// The gradients for the base and the values of a [`scatter`] that replaced, and did not stray.
///
/// Going backward, the first value that meets a place is the one that stayed, and takes its gradient.
pub fn scatter_backward(grad: &TensorData<f32>, axis: usize, index: &Index) -> Results {
    let order = Order::ending_with(axis, grad.dims());
    let (length, count) = (grad.shape()[axis], index.shape()[axis]);
    let (grads, rows) = (order.dense(grad), Rows::new(index, axis, &order));
    let (job, mut for_base) = ((GRAIN / 2).div_ceil(length.max(count)), None);
    let for_values = order.data(index.shape(), |for_values: &mut [f32]| {
        for_base = Some(order.data(grad.shape(), |for_base: &mut [f32]| {
            let jobs = for_base
                .chunks_mut(job * length)
                .zip(for_values.chunks_mut(job * count));
            thread_pool::each(jobs.enumerate(), |(number, (for_base, for_values))| {
                for_base.copy_from_slice(&grads[number * job * length..][..for_base.len()]);
                let pairs = for_base
                    .chunks_mut(length)
                    .zip(for_values.chunks_mut(count));
                for (row, (for_base, for_values)) in (number * job..).zip(pairs) {
                    for (out, &place) in for_values.iter_mut().zip(rows.row(row)).rev() {
                        *out = std::mem::take(&mut for_base[place as usize]);
                    }
                }
            });
        }));
    });
    for_base
        .into_iter()
        .chain([for_values])
        .map(Into::into)
        .collect()
}
