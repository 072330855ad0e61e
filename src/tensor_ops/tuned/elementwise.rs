//! Map and zip.
//!
//! Most formulas are memory-bound, so the aim is to touch each number once. The
//! result is cut into pieces that fit in the L2 cache, each input gives its part of a piece as a
//! plain slice, and one vectorised loop does the rest. Layouts are the business of [`StridedReader`].

use super::prefetch::{Prefetcher, STRIDE};
use super::strided::StridedReader;
use super::{GRAIN, buffers, math, thread_pool};
use crate::tensor_data::TensorData;
use crate::tensor_ops::formulas::Arithmetic;
use crate::tensor_ops::simd::vectorized;
use crate::tensor_ops::{Array, BinaryOp, UnaryOp};

type Data = TensorData<f32>;

/// How many elements ahead a large array is prefetched.
const AHEAD: usize = 512;

/// `None` if `op` has no SIMD form.
pub fn unary(op: UnaryOp, x: &Data) -> Option<Array> {
    Some(match op {
        UnaryOp::Neg => map(x, |x| -x),
        UnaryOp::Sqrt => map(x, f32::sqrt),
        UnaryOp::Relu => map(x, |x| if x <= 0.0 { 0.0 } else { x }),
        UnaryOp::Exp => map(x, math::exp),
        UnaryOp::Tanh => map(x, math::tanh),
        UnaryOp::Sigmoid => map(x, math::sigmoid),
        UnaryOp::NormalCdf => map(x, math::normal_cdf),
        _ => return None,
    })
}

/// `None` if `op` has no SIMD form.
pub fn binary(op: BinaryOp, left: &Data, right: &Data) -> Option<Array> {
    Some(match op {
        BinaryOp::Add => zip(left, right, |x, y| x + y),
        BinaryOp::Sub => zip(left, right, |x, y| x - y),
        BinaryOp::Mul => zip(left, right, |x, y| x * y),
        BinaryOp::Div => zip(left, right, |x, y| x / y),
        BinaryOp::Maximum => zip(left, right, Arithmetic::maximum),
        BinaryOp::Minimum => zip(left, right, Arithmetic::minimum),
        BinaryOp::Pow | BinaryOp::Remainder | BinaryOp::Atan2 => return None,
    })
}

pub fn map(x: &Data, f: impl Fn(f32) -> f32 + Sync + Copy) -> Array {
    let prefetcher = Prefetcher::new(x.size(), AHEAD);
    by_slices([x], x.shape(), &|[xs], out| {
        vectorized(
            #[inline(always)]
            move || map_slice(xs, out, prefetcher, f),
        );
    })
}

pub fn zip(left: &Data, right: &Data, f: impl Fn(f32, f32) -> f32 + Sync + Copy) -> Array {
    let stretched;
    let shape = if left.shape() == right.shape() {
        left.shape()
    } else {
        stretched = crate::tensor_data::shape_broadcast(left.shape(), right.shape());
        stretched
            .as_ref()
            .expect("the caller checked that the shapes broadcast")
    };
    let prefetcher = Prefetcher::new(shape.iter().product(), AHEAD);
    by_slices([left, right], shape, &|[xs, ys], out| {
        vectorized(
            #[inline(always)]
            move || zip_slices(xs, ys, out, prefetcher, f),
        );
    })
}

#[inline(always)]
pub fn map_slice(
    xs: &[f32],
    out: &mut [f32],
    prefetcher: Option<Prefetcher>,
    f: impl Fn(f32) -> f32,
) {
    let mut done = 0;
    if let Some(prefetcher) = prefetcher {
        for (out, xs) in out.as_chunks_mut().0.iter_mut().zip(xs.as_chunks().0) {
            prefetcher.fetch_beyond([xs, out]);
            for i in 0..STRIDE {
                out[i] = f(xs[i]);
            }
            done += STRIDE;
        }
    }
    for (out, &x) in out[done..].iter_mut().zip(&xs[done..]) {
        *out = f(x);
    }
}

#[inline(always)]
fn zip_slices(
    xs: &[f32],
    ys: &[f32],
    out: &mut [f32],
    prefetcher: Option<Prefetcher>,
    f: impl Fn(f32, f32) -> f32,
) {
    let mut done = 0;
    if let Some(prefetcher) = prefetcher {
        let pairs = xs.as_chunks().0.iter().zip(ys.as_chunks().0);
        for (out, (xs, ys)) in out.as_chunks_mut().0.iter_mut().zip(pairs) {
            prefetcher.fetch_beyond([xs, ys, out]);
            for i in 0..STRIDE {
                out[i] = f(xs[i], ys[i]);
            }
            done += STRIDE;
        }
    }
    for ((out, &x), &y) in out[done..].iter_mut().zip(&xs[done..]).zip(&ys[done..]) {
        *out = f(x, y);
    }
}

type SliceFn<'a, const N: usize> = dyn Fn([&[f32]; N], &mut [f32]) + Sync + 'a;

fn by_slices<const N: usize>(inputs: [&Data; N], shape: &[usize], formula: &SliceFn<N>) -> Array {
    buffers::array(shape, |out| {
        let whole = inputs.map(|x| x.as_slice().unwrap_or_default());
        if out.len() <= GRAIN && whole.iter().all(|x| x.len() == out.len()) {
            return formula(whole, out);
        }
        let readers = inputs.map(|x| StridedReader::new(x, shape));
        let piece = readers.iter().map(StridedReader::piece).fold(0, usize::max);
        thread_pool::pieces(out, piece, |first, out| {
            // Long rows are borrowed one at a time. Any other layout is copied once for the piece.
            let all = first..first + out.len();
            let copied = |x: &StridedReader| x.natural_end(first) == usize::MAX;
            let copies = readers
                .each_ref()
                .map(|x| copied(x).then(|| x.read(all.clone())));
            let mut start = first;
            while start < all.end {
                let end = readers
                    .iter()
                    .map(|x| x.natural_end(start))
                    .fold(all.end, usize::min);
                let part = start - first..end - first;
                let slices = std::array::from_fn(|i| match &copies[i] {
                    Some(copy) => &copy[part.clone()],
                    None => readers[i].borrow(start..end),
                });
                formula(slices, &mut out[part]);
                start = end;
            }
        });
    })
}
