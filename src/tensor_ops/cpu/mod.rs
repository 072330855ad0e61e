//! The fast backend for the CPU.
//!
//! Work is cut into pieces whose sizes depend on the arrays alone, so the number of threads decides
//! who computes an element but never how.

mod elementwise;
mod matmul;
mod reduce;

use rayon::prelude::*;

use super::Element;
use super::formulas::Number;
use super::host::{Loops, output};
use crate::tensor_data::TensorData;

pub(super) struct Cpu;

/// About how many elements are worth handing to another thread.
const GRAIN: usize = 1 << 16;

// The small loops here are compiled for each formula, and vectorised. All else is compiled once for
// each element type, which keeps the build short.
impl Loops for Cpu {
    fn map<T: Element, U: Element>(x: &TensorData<T>, f: impl Fn(T) -> U + Sync) -> TensorData<U> {
        elementwise::map(x, &|xs, results| {
            for (result, &x) in results.iter_mut().zip(xs) {
                *result = f(x);
            }
        })
    }

    fn zip<T: Element, U: Element>(
        left: &TensorData<T>,
        right: &TensorData<T>,
        f: impl Fn(T, T) -> U + Sync,
    ) -> TensorData<U> {
        elementwise::zip(left, right, &|xs, ys, results| {
            for ((result, &x), &y) in results.iter_mut().zip(xs).zip(ys) {
                *result = f(x, y);
            }
        })
    }

    fn select<T: Element>(
        mask: &TensorData<bool>,
        yes: &TensorData<T>,
        no: &TensorData<T>,
    ) -> TensorData<T> {
        elementwise::select(mask, yes, no)
    }

    fn reduce<T: Element, A: Element>(
        x: &TensorData<T>,
        axis: usize,
        start: A,
        fold: impl Fn(A, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> TensorData<A> {
        let fold_row = |results: &mut [A], xs: &[T]| {
            for (result, &x) in results.iter_mut().zip(xs) {
                *result = fold(*result, x);
            }
        };
        reduce::reduce(x, axis, start, &fold_row, &merge)
    }

    fn matmul<T: Number>(left: &TensorData<T>, right: &TensorData<T>) -> TensorData<T> {
        matmul::matmul(left, right)
    }

    fn each<J: Send>(jobs: impl Iterator<Item = J>, work: impl Fn(J) + Send + Sync) {
        jobs.collect::<Vec<_>>().into_par_iter().for_each(work);
    }
}

/// A new array, filled in pieces of `piece` elements. `work` gets a piece and its first ordinal.
fn fill<T: Element>(
    shape: &[usize],
    piece: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) -> TensorData<T> {
    let mut results = vec![T::default(); shape.iter().product()];
    if results.len() > piece {
        let pieces = results.par_chunks_mut(piece).enumerate();
        pieces.for_each(|(number, results)| work(number * piece, results));
    } else if !results.is_empty() {
        work(0, &mut results);
    }
    output(results, shape)
}

/// Reads runs of an array as plain slices, copying only those that are not side by side.
struct Reader<'a, T> {
    storage: &'a [T],
    step: usize,
    copied: Vec<T>,
}

impl<'a, T: Copy> Reader<'a, T> {
    fn new(x: &'a TensorData<T>, step: usize) -> Self {
        Self {
            storage: x.storage(),
            step,
            copied: Vec::new(),
        }
    }

    fn run(&mut self, start: usize, length: usize) -> &[T] {
        let rest = &self.storage[start..];
        self.copied.clear();
        match self.step {
            1 => return &rest[..length],
            0 => self.copied.resize(length, rest[0]),
            step => self.copied.extend((0..length).map(|i| rest[i * step])),
        }
        &self.copied
    }
}
