//! The matrix product.

use super::GpuArray;
use super::bounds::Bounds;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::{BinaryOp, wgsl};

/// The side of the square of results that a workgroup of the blocked kernel computes.
const BLOCK: usize = 64;
/// The most steps along the inner axis in one kernel, which keeps its loops within any adapter's patience.
const DEPTH: usize = 8192;

impl GpuArray {
    /// Multiplies `[batch.., m, k]` by `[batch.., k, n]`.
    pub(super) fn matmul(&self, right: &Self) -> Self {
        let last = self.shape().len() - 1;
        let (m, k, n) = (
            self.shape()[last - 1],
            self.shape()[last],
            right.shape()[last],
        );
        let shape = replaced(self.shape(), last, n);
        if self.size() == 0 || right.size() == 0 {
            return self.full_like(&shape, 0.0);
        }
        let bounds = Bounds::of_result([self, right], |[x, y]| {
            x.combined(BinaryOp::Mul, y).summed(k)
        });
        let part = |first| {
            let (left, right) = (
                self.narrowed(last, first, DEPTH),
                right.narrowed(last - 1, first, DEPTH),
            );
            let (result, layouts) = (
                Self::blank(&shape, self.dtype, bounds),
                [&left.layout, &right.layout],
            );
            let launch = match m.min(n) >= BLOCK / 2 && !cfg!(feature = "course") {
                true => wgsl::product(
                    "blocked",
                    include_str!("kernels/blocked.wgsl"),
                    BLOCK,
                    layouts,
                ),
                false => wgsl::matmul(layouts),
            };
            result.filled(launch, &[&left, &right])
        };
        let add = |total: Self, part: Self| total.zipped(&part, "x + y", 0.0, self.dtype, bounds);
        (0..k)
            .step_by(DEPTH)
            .map(part)
            .reduce(add)
            .expect("k is not 0")
    }
}
