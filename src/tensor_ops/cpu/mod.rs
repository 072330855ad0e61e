//! The general backend for the CPU: long runs, every core, and gemm.
//!
//! Work is cut into pieces whose sizes depend on the arrays alone, so the number of threads decides
//! who computes an element but never how.
//!
//! A formula reaches these functions as a `&dyn Fn` over plain slices. So only that small loop is
//! compiled, and vectorised, for each formula. All else is compiled once for each element type.

mod cursor;
mod fold;
mod matmul;
mod matrix;
mod parallel;

pub use cursor::{Cursor, Run};
pub use fold::{Fold, WIDTH};
pub use matmul::{MULTIPLY_ADDS, matmul, matrix_at};
pub use matrix::{Matrix, Multiply, gemm};
pub use parallel::{GRAIN, MapRun, ZipRun, fill, longest_run, map, reduce_lane, reduce_rows, zip};

use rayon::prelude::*;

use super::formulas::Arithmetic;
use super::host::Loops;
use super::{Element, blocked};
use crate::tensor_data::TensorData;

pub(super) struct Cpu;

const CHECKED: &str = "the caller checked that the shapes broadcast";

impl Loops for Cpu {
    fn map<T: Element, U: Element>(x: &TensorData<T>, f: impl Fn(T) -> U + Sync) -> TensorData<U> {
        map(x, &|xs, results| {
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
        let zip_run = |xs: &[T], ys: &[T], results: &mut [U]| {
            for ((result, &x), &y) in results.iter_mut().zip(xs).zip(ys) {
                *result = f(x, y);
            }
        };
        zip(left, right, &zip_run).expect(CHECKED)
    }

    fn select<T: Element>(
        mask: &TensorData<bool>,
        yes: &TensorData<T>,
        no: &TensorData<T>,
    ) -> TensorData<T> {
        fill(mask.shape(), GRAIN, &|first, mut results| {
            let mut masks = Cursor::new(mask, first);
            let [mut xs, mut ys] = [yes, no].map(|x| Cursor::new(x, first));
            while !results.is_empty() {
                let count = (masks.ahead().min(results.len())).min(xs.ahead().min(ys.ahead()));
                let (run, rest) = results.split_at_mut(count);
                let pairs = xs.take(count).iter().zip(ys.take(count));
                for ((result, &take), (&x, &y)) in run.iter_mut().zip(masks.take(count)).zip(pairs)
                {
                    *result = std::hint::select_unpredictable(take, x, y);
                }
                results = rest;
            }
        })
    }

    fn reduce<T: Element, A: Element>(
        x: &TensorData<T>,
        axis: usize,
        start: A,
        fold: impl Fn(A, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
        finish: impl Fn(A) -> T + Sync,
    ) -> TensorData<T> {
        let row = &|results: &mut [A], xs: &[T]| {
            for (result, &x) in results.iter_mut().zip(xs) {
                *result = fold(*result, x);
            }
        };
        let merge = &merge;
        <Self as Loops>::map(&fold::reduce(x, axis, &Fold { start, row, merge }), finish)
    }

    fn matmul<T: Arithmetic>(left: &TensorData<T>, right: &TensorData<T>) -> TensorData<T> {
        if !T::DTYPE.is_float() {
            return blocked::integers(left, right);
        }
        matmul(left, right, &gemm).expect(CHECKED)
    }

    fn each<J: Send>(jobs: impl Iterator<Item = J>, work: impl Fn(J) + Send + Sync) {
        jobs.collect::<Vec<_>>().into_par_iter().for_each(work);
    }
}
