//! The micro-kernel: the innermost loop of the matrix product and of convolution.
//!
//! A core can do two SIMD fused multiply-adds (FMAs) in the time of two loads, so a loop that loads
//! both factors of each runs at half speed or less. The remedy is register blocking: a *tile* of
//! accumulators, six rows by a few vectors, stays in registers throughout. Each step is a rank-1
//! update. It loads one row of the right factor and six numbers of the left, and adds their outer
//! product. With AVX-512 that is 24 FMAs for 10 loads.
//!
//! Steps and rows are given as offsets, so the factors need not be matrices in memory. That is how
//! a convolution reads an image in place. Every result adds the same runs of steps in the same order,
//! however the rows and columns are shared out.

use std::ops::Range;

use bytemuck::{cast_slice, pod_read_unaligned};
use pulp::{Simd, WithSimd};

use super::cache::prefetch;
use crate::tensor_ops::simd::ARCH;

/// The rows of a tile.
pub const ROWS: usize = 6;
/// The most steps in one running total, whose error grows with its length.
pub const RUN: usize = 256;

/// An array with the value of `$body` for each row of a tile. It is written out in full, because an
/// array that a loop indexes has to live in memory, and not in registers.
macro_rules! each_row {
    ($i:ident => $body:expr) => { each_row!($i => $body, 0 1 2 3 4 5) };
    ($i:ident => $body:expr, $($row:literal)*) => { [$({ let $i: usize = $row; $body }),*] };
}

/// The vectors across a tile: as many as leave a few registers for the factors.
const fn vectors<S: Simd>() -> usize {
    if S::REGISTER_COUNT >= 32 { 4 } else { 2 }
}

/// The columns of a whole tile on this CPU.
pub fn tile_width() -> usize {
    struct Width;
    impl WithSimd for Width {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            vectors::<S>() * S::F32_LANES
        }
    }
    ARCH.dispatch(Width)
}

/// Where each step reads in one factor: a `usize` is a stride, and a slice has one for each step.
///
/// # Safety
///
/// A step's offset must be the same every time, and none past the farthest, which alone is checked.
#[allow(unsafe_code)]
pub unsafe trait Offsets: Copy {
    fn of(self, steps: Range<usize>) -> impl Iterator<Item = usize>;
    fn farthest(self, steps: Range<usize>) -> usize;
}

// SAFETY: it depends on two numbers alone.
#[allow(unsafe_code)]
unsafe impl Offsets for usize {
    #[inline(always)]
    fn of(self, steps: Range<usize>) -> impl Iterator<Item = usize> {
        steps.map(move |step| step * self)
    }

    #[inline(always)]
    fn farthest(self, steps: Range<usize>) -> usize {
        self.checked_mul(steps.end - 1)
            .expect("it is inside a slice")
    }
}

// SAFETY: nothing can change a borrowed slice.
#[allow(unsafe_code)]
unsafe impl Offsets for &[usize] {
    #[inline(always)]
    fn of(self, steps: Range<usize>) -> impl Iterator<Item = usize> {
        self[steps].iter().copied()
    }

    #[inline(always)]
    fn farthest(self, steps: Range<usize>) -> usize {
        self.of(steps).fold(0, usize::max)
    }
}

/// What the products are added to.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// What is in the output already.
    Output,
    /// A number for each row.
    OfRow(&'a [f32]),
    /// A number for each column.
    OfColumn(&'a [f32]),
}

impl Start<'_> {
    /// The same, for the transpose of the results.
    pub fn transposed(self) -> Self {
        match self {
            Self::OfRow(numbers) => Self::OfColumn(numbers),
            Self::OfColumn(numbers) => Self::OfRow(numbers),
            same => same,
        }
    }

    /// The start of a part of a pairwise sum: only the first has one.
    pub fn of_part(self, steps: &Range<usize>) -> Self {
        if steps.start == 0 { self } else { Self::Zero }
    }

    /// The same, for the results from `row` down and from `column` across.
    pub fn from(self, row: usize, column: usize) -> Self {
        match self {
            Self::OfRow(numbers) => Self::OfRow(&numbers[row..]),
            Self::OfColumn(numbers) => Self::OfColumn(&numbers[column..]),
            same => same,
        }
    }
}

/// Result `[i, j]` is its start plus, for the `offsets` `(a, b)` of each of `steps`,
/// `left[row_start(i) + a] × right[b + j]`. It goes to `out[i × pitch + j]`.
///
/// `right` is read in whole vectors, so it must reach that far past the last column. There is at
/// least one step.
pub struct Tiles<'a, R, A, B> {
    pub shape: [usize; 2],
    pub left: &'a [f32],
    pub row_start: R,
    pub right: &'a [f32],
    pub steps: Range<usize>,
    pub offsets: (A, B),
    pub start: Start<'a>,
    pub out: &'a mut [f32],
    pub pitch: usize,
}

impl<R: Fn(usize) -> usize, A: Offsets, B: Offsets> Tiles<'_, R, A, B> {
    pub fn compute(mut self) {
        let Range { start, end } = self.steps;
        for first in (start..end).step_by(RUN) {
            self.steps = first..end.min(first + RUN);
            ARCH.dispatch(&mut self);
            self.start = Start::Output;
        }
    }

    /// `farthest` is the largest of each offset among the steps. Most tiles are whole, and knowing that
    /// spares them every test for an edge.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn tile<S: Simd, const V: usize, const IS_WHOLE: bool>(
        &mut self,
        simd: S,
        [top, column]: [usize; 2],
        farthest: [usize; 2],
    ) {
        let (lanes, zero) = (S::F32_LANES, simd.splat_f32s(0.0));
        let [high, wide] = match IS_WHOLE {
            true => [ROWS, V * lanes],
            false => [self.shape[0] - top, (self.shape[1] - column).min(V * lanes)],
        };
        // Below the last row, a tile repeats that row and throws the results away.
        let row = |i: usize| top + i.min(high - 1);
        let rows = each_row!(i => &self.left[(self.row_start)(row(i))..][..=farthest[0]]);
        let right = &self.right[column..];
        assert!(right[farthest[1]..].len() >= V * lanes);
        let (pitch, corner) = (self.pitch, &mut self.out[top * self.pitch + column..]);
        each_row!(i => (0..V * lanes).step_by(16).for_each(|j| prefetch(corner, i * pitch + j)));

        let mut sums = [[zero; V]; ROWS];
        for (a, b) in
            (self.offsets.0.of(self.steps.clone())).zip(self.offsets.1.of(self.steps.clone()))
        {
            // SAFETY: `Offsets` gives the same ones every time, and the farthest were checked
            // above. Checking each one here would cost as much as a quarter of the speed.
            let (numbers, factors) = unsafe {
                (
                    each_row!(i => *rows[i].get_unchecked(a)),
                    right.get_unchecked(b..b + V * lanes),
                )
            };
            let factors: [S::f32s; V] = load(simd, factors);
            sums = each_row!(i => multiply_add(simd, numbers[i], factors, sums[i]));
        }

        macro_rules! finish {
            ($i:ident, $out:ident => $totals:expr) => {
                each_row!($i => if $i < high {
                    let $out = &mut corner[$i * pitch..][..wide];
                    store(simd, $totals, $out);
                })
            };
        }
        match self.start {
            Start::Zero => finish!(i, out => sums[i]),
            Start::Output => finish!(i, out => add(simd, sums[i], load(simd, out))),
            Start::OfRow(numbers) => {
                finish!(i, out => add(simd, sums[i], [simd.splat_f32s(numbers[top + i]); V]))
            }
            Start::OfColumn(numbers) => {
                let numbers = load(simd, &numbers[column..][..wide]);
                finish!(i, out => add(simd, sums[i], numbers))
            }
        };
    }
}

impl<R: Fn(usize) -> usize, A: Offsets, B: Offsets> WithSimd for &mut Tiles<'_, R, A, B> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if const { S::F32_LANES == 1 } {
            unreachable!("a CPU with no vectors takes the general kernels");
        }
        let farthest = [
            self.offsets.0.farthest(self.steps.clone()),
            self.offsets.1.farthest(self.steps.clone()),
        ];
        // Going down first keeps one panel of `right` in the L1 cache.
        for column in (0..self.shape[1]).step_by(vectors::<S>() * S::F32_LANES) {
            for top in (0..self.shape[0]).step_by(ROWS) {
                let (corner, left) = ([top, column], self.shape[1] - column);
                let is_whole = top + ROWS <= self.shape[0] && left >= vectors::<S>() * S::F32_LANES;
                match left.div_ceil(S::F32_LANES) {
                    _ if const { vectors::<S>() == 4 } && is_whole => {
                        self.tile::<S, 4, true>(simd, corner, farthest)
                    }
                    _ if const { vectors::<S>() == 2 } && is_whole => {
                        self.tile::<S, 2, true>(simd, corner, farthest)
                    }
                    4.. if const { vectors::<S>() == 4 } => {
                        self.tile::<S, 4, false>(simd, corner, farthest)
                    }
                    3 if const { vectors::<S>() == 4 } => {
                        self.tile::<S, 3, false>(simd, corner, farthest)
                    }
                    2.. => self.tile::<S, 2, false>(simd, corner, farthest),
                    _ => self.tile::<S, 1, false>(simd, corner, farthest),
                }
            }
        }
    }
}

#[inline(always)]
fn add<S: Simd, const V: usize>(
    simd: S,
    mut sums: [S::f32s; V],
    more: [S::f32s; V],
) -> [S::f32s; V] {
    for v in 0..V {
        sums[v] = simd.add_f32s(sums[v], more[v]);
    }
    sums
}

#[inline(always)]
fn multiply_add<S: Simd, const V: usize>(
    simd: S,
    number: f32,
    factors: [S::f32s; V],
    mut sums: [S::f32s; V],
) -> [S::f32s; V] {
    for v in 0..V {
        sums[v] = simd.mul_add_e_f32s(simd.splat_f32s(number), factors[v], sums[v]);
    }
    sums
}

/// `numbers` as vectors, of which only the last may be part full.
#[inline(always)]
fn load<S: Simd, const V: usize>(simd: S, numbers: &[f32]) -> [S::f32s; V] {
    let mut vectors = [simd.splat_f32s(0.0); V];
    for (v, vector) in vectors.iter_mut().enumerate() {
        let rest = &numbers[v * S::F32_LANES..];
        *vector = if v + 1 < V || rest.len() == S::F32_LANES {
            pod_read_unaligned(cast_slice(&rest[..S::F32_LANES]))
        } else {
            simd.partial_load_f32s(rest)
        };
    }
    vectors
}

/// The reverse of [`load`].
#[inline(always)]
fn store<S: Simd, const V: usize>(simd: S, vectors: [S::f32s; V], out: &mut [f32]) {
    for (v, vector) in vectors.into_iter().enumerate() {
        let rest = &mut out[v * S::F32_LANES..];
        if v + 1 < V || rest.len() == S::F32_LANES {
            rest[..S::F32_LANES].copy_from_slice(cast_slice(&[vector]));
        } else {
            simd.partial_store_f32s(rest, vector);
        }
    }
}
