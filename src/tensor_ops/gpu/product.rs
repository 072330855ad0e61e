//! The matrix product, and the choice of a launch shape that keeps a GPU busy.

use super::GpuArray;
use super::array::run;
use super::bounds::Interval;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{self, GROUP, Launch, Program, Strided, TILE};
use crate::tensor_ops::{BinaryOp, Reduction};

/// The most steps along the inner axis in one run of the course's kernel. That keeps its sums
/// accurate, and its loops within any adapter's limit on iterations.
const DEPTH: usize = 4096;
/// The same for product.wgsl, in rounds of loading a tile.
const MOST_ROUNDS: usize = 2048;
/// About how many workgroups it takes to keep a laptop's GPU busy.
const BUSY: usize = 64;

impl GpuArray {
    /// Multiplies `[batch.., m, k]` by `[batch.., k, n]`.
    pub(super) fn matmul(&self, right: &Self) -> Self {
        let last = self.shape().len() - 1;
        let (k, n) = (self.shape()[last], right.shape()[last]);
        let shape = replaced(self.shape(), last, n);
        if self.size() == 0 || right.size() == 0 {
            return self.full_like(&shape, 0.0);
        }
        let bounds = Interval::of_result([self, right], |[x, y]| {
            x.combined(BinaryOp::Mul, y).summed(k)
        });
        // A weight that no kernel can be given whole is cut across whichever axis spans more of it.
        let [down, across] = [last - 1, last].map(|axis| right.extent(axis));
        if !right.fits() && across > down {
            let half = n.div_ceil(2);
            let [a, b] = [0, half].map(|first| self.matmul(&right.narrowed(last, first, half)));
            return Self::place(&[(&a, 0), (&b, half)], last, 1, &shape);
        }
        if (!right.fits() && down > 0) || (k > DEPTH && !cfg!(feature = "tuned")) {
            // Added pairwise, each of n parts is rounded only log₂ n times.
            let half = k.div_ceil(2);
            let [front, back] = [0, half].map(|first| {
                let left = self.narrowed(last, first, half);
                left.matmul(&right.narrowed(last - 1, first, half))
            });
            return front.zipped(&back, "x + y", 0.0, self.dtype, bounds);
        }
        if !cfg!(feature = "tuned") {
            let mut launch = wgsl::matmul([&self.layout, &right.layout]);
            launch.work += 4 * TILE * TILE * k;
            return Self::blank(&shape, self.dtype, bounds).filled(launch, &[self, right]);
        }
        let mut product = self.matmul_with(right, Extra::None).reshaped(&shape);
        product.bounds = bounds;
        product
    }

    /// The same by the tuned kernel, as one list. Neither factor is empty.
    pub(super) fn matmul_with(&self, right: &Self, extra: Extra) -> Self {
        let (batch, &[m, k]) = self.shape().split_last_chunk().expect("it has two axes");
        let n = right.shape()[batch.len() + 1];
        let [[a, b], [c, d]] =
            [self, right].map(|x| *x.layout.strides().last_chunk().expect("it has two axes"));
        let product = Product {
            sizes: [batch.iter().product(), m, k, n],
            by_steps: [b == 1, c == 1],
            out: [m * n, n, 0, n],
            extra,
        };
        let launch = product
            .launch("product", include_str!("kernels/matrices.wgsl"))
            .counting([a, b, c, d])
            .walking(batch, [self, right].map(|x| Strided::of(&x.layout)));
        product.run(launch, [self, right])
    }
}

/// What the kernel does besides multiplying.
#[derive(Clone, Copy)]
pub(super) enum Extra<'a> {
    None,
    /// It adds a number to each column.
    ColumnBias(&'a GpuArray),
    /// It adds a number to each row of each product.
    RowBias(&'a GpuArray),
    /// After the products, it gives the sum of each row of the left factor.
    RowSums,
}

/// One job for product.wgsl, whose `Shape` explains the fields.
pub(super) struct Product<'a> {
    /// How many products there are, and their m, k and n.
    pub sizes: [usize; 4],
    pub by_steps: [bool; 2],
    pub out: [usize; 4],
    pub extra: Extra<'a>,
}

impl Product<'_> {
    fn columns(&self) -> usize {
        self.sizes[3] + usize::from(matches!(self.extra, Extra::RowSums))
    }

    /// A launch that lacks only what `factors`, which is the rest of the kernel, adds to its sizes.
    pub fn launch(&self, name: &'static str, factors: &'static str) -> Launch {
        let ([products, m, k, n], columns) = (self.sizes, self.columns());
        let tiles = |[down, across]: [usize; 2]| {
            products.saturating_mul(m.div_ceil(4 * down) * columns.div_ceil(4 * across))
        };
        let lanes = |[down, across]: [usize; 2]| GROUP / (down * across);
        // Large tiles load least. Smaller ones are more, and their spare threads split the inner axis.
        let down = m.div_ceil(4).next_power_of_two().min(16);
        let across = columns.div_ceil(4).next_power_of_two();
        // A wide tile takes few steps in a round, so a long axis would need many parts.
        let widest = if k > MOST_ROUNDS * 4 { 16 } else { 64 };
        let mut sides = [down, across.min(GROUP / down).min(widest)];
        while tiles(sides) < BUSY && sides[0].max(sides[1]) > 4 && 4 * lanes(sides) <= k {
            sides[usize::from(sides[1] > sides[0])] /= 2;
        }
        // If they are still few, workgroups split it too.
        let parts = (BUSY / tiles(sides)).min(k / (64 * lanes(sides))).max(1);
        let steps = GROUP / sides[0].max(sides[1]);
        let depth = k.div_ceil(parts).min(MOST_ROUNDS * steps);
        let parts = k.div_ceil(depth);

        let bias = match self.extra {
            Extra::RowBias(_) => [1, 0],
            Extra::ColumnBias(_) => [0, 1],
            Extra::None | Extra::RowSums => [0, 0],
        };
        let mut launch = Launch::new(
            Program::new(name, [include_str!("kernels/product.wgsl"), factors]),
            parts.saturating_mul(tiles(sides)),
            (parts * columns).saturating_mul(products * m),
            [m, k, n, products, sides[0], sides[1], depth, columns - n],
        );
        // A round of a small tile waits for its loads, and takes about as long as one of the largest.
        launch.work += 64 * 64 * 16 * depth.div_ceil(steps);
        let by_steps = self.by_steps.map(usize::from);
        launch.counting(by_steps).counting(bias).counting(self.out)
    }

    /// The results of `launch`, in one list.
    pub fn run(&self, launch: Launch, [left, right]: [&GpuArray; 2]) -> GpuArray {
        let results = self.sizes[0] * self.sizes[1] * self.columns();
        let shape = [launch.results / results, results];
        let parts = GpuArray::blank(&shape, left.dtype, Interval::UNUSED);
        let bias = match self.extra {
            Extra::RowBias(bias) | Extra::ColumnBias(bias) => &bias.dense(),
            Extra::None | Extra::RowSums => left,
        };
        run(launch, &[&parts], &[left, right, bias]);
        match shape[0] {
            1 => parts.reshaped(&[results]),
            _ => parts.reduced(Reduction::Sum, 0).reshaped(&[results]),
        }
    }
}

/// Cuts the results of a product with [`Extra::RowSums`] into a weight's gradient and a bias's.
pub(super) fn weight_and_bias(results: &GpuArray, weight: &[usize]) -> [GpuArray; 2] {
    let size = weight.iter().product();
    [
        results.narrowed(0, 0, size).reshaped(weight),
        results.narrowed(0, size, weight[0]),
    ]
}
