//! Map and zip, for any formula and any element type.
//!
//! Most formulas are memory-bound, so the aim is to touch each number once. The result is cut into
//! pieces, each input gives its part of a piece as plain slices, and one vectorised loop does the
//! rest. Only that loop is compiled for each formula. Layouts are the business of [`StridedReader`].

use std::hint::select_unpredictable;

use super::order::Order;
use super::real::Real;
use super::strided::{StridedReader, stretched};
use super::{GRAIN, buffers, cache, thread_pool, vectorized};
use crate::tensor_data::{Dims, Layout, TensorData};
use crate::tensor_ops::Element;

pub fn map<T: Element, U: Element>(x: &TensorData<T>, f: impl Fn(T) -> U + Sync) -> TensorData<U> {
    by_slices([x], &|[xs], out| map_slice(xs, out, &f))
}

pub fn zip<T: Element, U: Element>(
    x: &TensorData<T>,
    y: &TensorData<T>,
    f: impl Fn(T, T) -> U + Sync,
) -> TensorData<U> {
    by_slices([x, y], &|[xs, ys], out| zip_slices(xs, ys, out, &f))
}

pub fn zip3<T: Element>(
    inputs: [&TensorData<T>; 3],
    f: impl Fn(T, T, T) -> T + Sync,
) -> TensorData<T> {
    by_slices(inputs, &|[xs, ys, zs], out| {
        zip3_slices(xs, [ys, zs], out, &f)
    })
}

/// A [`map`] of `fast`, which gives NaN where it cannot cope. Those elements are left to `sure`.
pub fn map_or<T: Real>(
    x: &TensorData<T>,
    fast: impl Fn(T) -> T + Sync,
    sure: fn(T) -> T,
) -> TensorData<T> {
    by_slices([x], &|[xs], out| {
        map_slice(xs, out, &fast);
        mend(out, &|i| sure(xs[i]));
    })
}

/// Like [`map_or`], for a [`zip`].
pub fn zip_or<T: Real>(
    x: &TensorData<T>,
    y: &TensorData<T>,
    fast: impl Fn(T, T) -> T + Sync,
    sure: fn(T, T) -> T,
) -> TensorData<T> {
    by_slices([x, y], &|[xs, ys], out| {
        zip_slices(xs, ys, out, &fast);
        mend(out, &|i| sure(xs[i], ys[i]));
    })
}

/// A [`map`] of `general`. While no element is further from 0 than `limit`, `fast` gives the same.
pub fn map_within<T: Real>(
    x: &TensorData<T>,
    limit: T,
    fast: impl Fn(T) -> T + Sync,
    general: impl Fn(T) -> T + Sync,
) -> TensorData<T> {
    #[inline(always)]
    fn strays<T: Real>(xs: &[T], out: &mut [T], limit: T, fast: &impl Fn(T) -> T) -> bool {
        let mut farthest = T::zero().size_bits();
        for i in 0..out.len().min(xs.len()) {
            (out[i], farthest) = ((*fast)(xs[i]), farthest.max(xs[i].size_bits()));
        }
        farthest > limit.size_bits()
    }
    by_slices([x], &|[xs], out| {
        // Where one element strays others are likely to, so the rest of the piece is not tried.
        for first in (0..out.len()).step_by(512) {
            let (xs, out) = (&xs[first..], &mut out[first..]);
            if vectorized!(strays(&xs[..xs.len().min(512)], out, limit, &fast)) {
                return map_slice(xs, out, &general);
            }
        }
    })
}

fn mend<T: Real>(results: &mut [T], sure: &dyn Fn(usize) -> T) {
    let has_nan = vectorized!(results.iter().fold(false, |found, x| found | x.is_nan()));
    if has_nan {
        for (i, result) in results.iter_mut().enumerate().filter(|(_, x)| x.is_nan()) {
            *result = sure(i);
        }
    }
}

pub fn select<T: Element>(
    mask: &TensorData<bool>,
    yes: &TensorData<T>,
    no: &TensorData<T>,
) -> TensorData<T> {
    let (shape, order) = plan(&[yes.layout(), no.layout(), mask.layout()]);
    order.data(&shape, |out| {
        let [yes, no] = [yes, no].map(|x| reader(x, &shape, &order));
        let mask = reader(mask, &shape, &order);
        let piece = mask.piece().max(yes.piece()).max(no.piece());
        let is_vast = cache::is_outgrown_by(out);
        thread_pool::pieces(out, piece, |first, out| {
            let mut masks = mask.stream(first..first + out.len());
            let mut streams = [&yes, &no].map(|x| x.stream(first..first + out.len()));
            cache::write(out, is_vast, |done, room| {
                let (masks, [xs, ys]) = (
                    masks.from(first + done),
                    streams.each_mut().map(|x| x.from(first + done)),
                );
                let count = masks.len().min(xs.len()).min(ys.len()).min(room.len());
                zip3_slices(masks, [xs, ys], &mut room[..count], &select_unpredictable);
                count
            });
        });
    })
}

// Each loop is a function of its own arguments, so that the compiler knows that `out` overlaps nothing.

fn map_slice<T: Copy, U>(xs: &[T], out: &mut [U], f: &impl Fn(T) -> U) {
    #[inline(always)]
    fn each<T: Copy, U>(xs: &[T], out: &mut [U], f: &impl Fn(T) -> U) {
        for i in 0..out.len().min(xs.len()) {
            out[i] = (*f)(xs[i]);
        }
    }
    vectorized!(each(xs, out, f));
}

fn zip_slices<T: Copy, U>(xs: &[T], ys: &[T], out: &mut [U], f: &impl Fn(T, T) -> U) {
    #[inline(always)]
    fn each<T: Copy, U>(xs: &[T], ys: &[T], out: &mut [U], f: &impl Fn(T, T) -> U) {
        for i in 0..out.len().min(xs.len()).min(ys.len()) {
            out[i] = (*f)(xs[i], ys[i]);
        }
    }
    vectorized!(each(xs, ys, out, f));
}

/// Replaces each of `xs` by `f` of it and its partner.
pub fn update<T: Copy, S: Copy>(xs: &mut [T], ys: &[S], f: impl Fn(T, S) -> T) {
    #[inline(always)]
    fn each<T: Copy, S: Copy>(xs: &mut [T], ys: &[S], f: impl Fn(T, S) -> T) {
        for i in 0..xs.len().min(ys.len()) {
            xs[i] = f(xs[i], ys[i]);
        }
    }
    vectorized!(each(xs, ys, f));
}

fn zip3_slices<S: Copy, T: Copy>(
    xs: &[S],
    [ys, zs]: [&[T]; 2],
    out: &mut [T],
    f: &impl Fn(S, T, T) -> T,
) {
    #[inline(always)]
    fn each<S: Copy, T: Copy>(
        xs: &[S],
        ys: &[T],
        zs: &[T],
        out: &mut [T],
        f: &impl Fn(S, T, T) -> T,
    ) {
        for i in 0..out.len().min(xs.len()).min(ys.len()).min(zs.len()) {
            out[i] = (*f)(xs[i], ys[i], zs[i]);
        }
    }
    vectorized!(each(xs, ys, zs, out, f));
}

/// The shape to which `layouts` broadcast, and the order of the first that is not stretched.
fn plan(layouts: &[&Layout]) -> (Dims, Order) {
    let dims = layouts.iter().map(|x| x.shape().len()).fold(0, usize::max);
    let mut shape = Dims::from_elem(1, dims);
    for layout in layouts {
        let sizes = shape.iter_mut().rev().zip(layout.shape().iter().rev());
        sizes
            .filter(|(size, _)| **size == 1)
            .for_each(|(size, own)| *size = *own);
    }
    let is_whole = |strides: &Dims| (0..dims).all(|axis| shape[axis] == 1 || strides[axis] > 0);
    let leader = layouts.iter().map(|x| stretched(x, &shape)).find(is_whole);
    let order = Order::of(&shape, &leader.unwrap_or_else(|| Dims::from_elem(0, dims)));
    (shape, order)
}

fn reader<'a, T: Element>(
    x: &'a TensorData<T>,
    shape: &[usize],
    order: &Order,
) -> StridedReader<'a, T> {
    let strides = stretched(x.layout(), shape);
    StridedReader::new(x, &order.arrange(shape), &order.arrange(&strides))
}

/// Fills its second argument from as many elements of each slice in its first.
type OnSlices<'a, const N: usize, T, U> = dyn Fn([&[T]; N], &mut [U]) + Sync + 'a;

#[inline(never)]
fn by_slices<const N: usize, T: Element, U: Element>(
    inputs: [&TensorData<T>; N],
    formula: &OnSlices<N, T, U>,
) -> TensorData<U> {
    let first = inputs[0];
    if first.size() <= GRAIN
        && inputs
            .iter()
            .all(|x| x.shape() == first.shape() && x.is_contiguous())
    {
        let whole = inputs.map(|x| x.as_slice().unwrap_or_default());
        return buffers::data(first.shape(), |out| formula(whole, out));
    }
    let (shape, order) = plan(&inputs.map(TensorData::layout));
    order.data(&shape, |out| {
        let readers = inputs.map(|x| reader(x, &shape, &order));
        let piece = readers.iter().map(StridedReader::piece).fold(0, usize::max);
        let is_vast = cache::is_outgrown_by(out);
        thread_pool::pieces(out, piece, |first, out| {
            let mut streams = readers
                .each_ref()
                .map(|x| x.stream(first..first + out.len()));
            cache::write(out, is_vast, |done, room| {
                let slices = streams.each_mut().map(|x| x.from(first + done));
                let count = slices.iter().map(|x| x.len()).fold(room.len(), usize::min);
                formula(slices, &mut room[..count]);
                count
            });
        });
    })
}
