//! A matrix product that seldom waits for memory, in safe Rust, for any kind of number.
//!
//! Three loops load two numbers for each multiplication. Here the factors are cut into *blocks* that
//! fit in a cache, each block is *packed* into the order in which it will be read, and a *tile* of
//! results stays in registers while it is summed. The scheme is that of Goto and van de Geijn.
//!
//! `Cpu` multiplies i64 this way, since the gemm crate takes only floats.

use std::num::Wrapping;
use std::ops::{AddAssign, Mul};

use num_traits::Zero;

use super::Element;
use super::host::{output, replaced};
use crate::tensor_data::{TensorData, index_to_position, to_index};

/// The rows of a tile.
pub const ROWS: usize = 4;
/// The columns of a tile. Its 32 f32 fill half of the 16 vector registers that any x86-64 has.
pub const COLUMNS: usize = 8;
/// The rows, depth and columns of a block that suits most caches.
pub const BLOCK: [usize; 3] = [64, 256, 512];

/// What a matrix can hold: anything with `+`, `+=`, `*` and `T::zero()`.
pub trait Entry: Copy + Zero + AddAssign + Mul<Output = Self> {}

impl<T: Copy + Zero + AddAssign + Mul<Output = T>> Entry for T {}

/// Copies `lines` lines of `depth` elements each into strips of `WIDTH` lines.
///
/// `element(line, step)` reads one. It is called once for each, and never outside them. The result
/// has `depth` arrays for each strip, one strip after another: array `step` of a strip holds element
/// `step` of each of its lines. Zeros stand for the lines that the last strip lacks. With no lines
/// or no depth, the result is empty.
pub fn pack<T: Entry, const WIDTH: usize>(
    lines: usize,
    depth: usize,
    element: impl Fn(usize, usize) -> T,
) -> Vec<[T; WIDTH]> {
    let mut packed = Vec::with_capacity(lines.div_ceil(WIDTH) * depth);
    for first in (0..lines).step_by(WIDTH) {
        for step in 0..depth {
            let mut across = [T::zero(); WIDTH];
            for (slot, line) in across.iter_mut().zip(first..lines) {
                *slot = element(line, step);
            }
            packed.push(across);
        }
    }
    packed
}

/// The product of a strip of rows and a strip of columns, which are equally long, and may be empty.
///
/// Result `[i][j]` is the sum over the steps of `left[step][i] * right[step][j]`. All the products
/// of one step are made before any of the next, so that each number is loaded only once.
pub fn tile<T: Entry>(left: &[[T; ROWS]], right: &[[T; COLUMNS]]) -> [[T; COLUMNS]; ROWS] {
    let mut sums = [[T::zero(); COLUMNS]; ROWS];
    for (down, across) in left.iter().zip(right) {
        for i in 0..ROWS {
            for j in 0..COLUMNS {
                sums[i][j] += down[i] * across[j];
            }
        }
    }
    sums
}

/// The row-major product of an `m` × `k` matrix and a `k` × `n` one. Any of the sizes may be 0.
///
/// `left(row, column)` and `right(row, column)` read the factors, and must not be called outside
/// them. A block of the left is `rows` × `depth`, and one of the right is `depth` × `columns`, or
/// less at an edge. None of those is 0, `rows` is a multiple of [`ROWS`], and `columns` of [`COLUMNS`].
///
/// It finishes with one pair of blocks before it begins another, taking the pairs in any order. It
/// reads each element at most once for each pair that holds it, with [`pack`], and makes every
/// product with [`tile`].
pub fn multiply<T: Entry>(
    [m, k, n]: [usize; 3],
    [rows, depth, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> T,
    right: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let cut = |length: usize, most: usize| {
        let starts = (0..length).step_by(most);
        starts.map(move |start| (start, most.min(length - start)))
    };
    let mut product = vec![T::zero(); m * n];
    for (side, width) in cut(n, columns) {
        for (front, steps) in cut(k, depth) {
            let rights = pack(width, steps, |j, step| right(front + step, side + j));
            for (top, height) in cut(m, rows) {
                let lefts = pack(height, steps, |i, step| left(top + i, front + step));
                for ((j, wide), across) in cut(width, COLUMNS).zip(rights.chunks(steps)) {
                    for ((i, high), down) in cut(height, ROWS).zip(lefts.chunks(steps)) {
                        for (row, sums) in (top + i..).zip(&tile(down, across)[..high]) {
                            let totals = &mut product[row * n + side + j..][..wide];
                            for (total, &sum) in totals.iter_mut().zip(sums) {
                                *total += sum;
                            }
                        }
                    }
                }
            }
        }
    }
    product
}

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, in i64 arithmetic that wraps.
pub(super) fn integers<T: Element>(left: &TensorData<T>, right: &TensorData<T>) -> TensorData<T> {
    let (batch, &[m, k]) = left.shape().split_last_chunk().expect("it has two axes");
    let n = right.shape()[batch.len() + 1];
    let shape = replaced(left.shape(), batch.len() + 1, n);
    let size = shape.iter().product();
    if left.size() == 0 || right.size() == 0 {
        return output(vec![T::default(); size], &shape);
    }
    let (mut results, mut index) = (Vec::with_capacity(size), vec![0; batch.len()]);
    for ordinal in 0..batch.iter().product() {
        to_index(ordinal, batch, &mut index);
        let [left, right] = [left, right].map(|x| {
            let (outer, &[down, across]) = x.strides().split_last_chunk().expect("it has two axes");
            let matrix = &x.storage()[x.offset() + index_to_position(&index, outer)..];
            move |i: usize, j: usize| Wrapping(matrix[i * down + j * across].cast::<i64>())
        });
        let product = multiply([m, k, n], BLOCK, left, right);
        results.extend(product.into_iter().map(|total| T::from_integer(total.0)));
    }
    output(results, &shape)
}
