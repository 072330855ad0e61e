//! Operations along an axis, in several passes.
//!
//! No thread takes a whole slice. That would leave most of the GPU idle, and Mesa's software adapter
//! silently ends a thread's loops after 65,535 iterations in all.

use super::GpuArray;
use super::bounds::Interval;
use super::elementwise::binary_formula;
use super::product::Extra;
use crate::tensor_data::strides_from_shape;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{self, GROUP, Launch, PART, Program, Strided};
use crate::tensor_ops::{BinaryOp, DType, Reduction};

/// The most elements that a thread combines by itself.
const STRETCH: usize = 64;

impl GpuArray {
    pub(super) fn reduced(&self, op: Reduction, axis: usize) -> Self {
        let (length, shape) = (self.shape()[axis], replaced(self.shape(), axis, 1));
        let (op, identity, bounds) = match op {
            // As a product with a row of ones, this takes one pass.
            Reduction::Sum if self.has_long_columns(axis) && cfg!(feature = "tuned") => {
                let ones = Self::number(1.0).expanded(&[1, length]);
                let columns = self.reshaped(&[length, self.size() / length]);
                return ones.matmul_with(&columns, Extra::None).reshaped(&shape);
            }
            Reduction::Sum => (
                BinaryOp::Add,
                0.0,
                Interval::of_result([self], |[x]| x.summed(length)),
            ),
            Reduction::Mean => return self.mean(axis),
            Reduction::Max => (BinaryOp::Maximum, f32::NEG_INFINITY, self.bounds),
            Reduction::Min => (BinaryOp::Minimum, f32::INFINITY, self.bounds),
        };
        if self.size() == 0 {
            return self.full_like(&shape, identity);
        }
        let identity = if self.dtype.is_float() {
            identity.to_bits()
        } else {
            identity as i32 as u32
        };
        let (formula, slices) = (binary_formula(op, self.dtype), self.size() / length);
        let (mut x, mut axis) = (self.clone(), axis);
        loop {
            let (length, step) = (x.shape()[axis], x.layout.strides()[axis]);
            // A tree would idle on a short slice, and its reads of a strided one would not coalesce.
            let alone = length <= STRETCH / 2 || (step > 1 && slices >= GROUP / 4);
            let (mut launch, result_shape);
            if alone && cfg!(feature = "tuned") {
                let program = Program::new("fold", [include_str!("kernels/fold.wgsl"), ""])
                    .formula("x: In, y: In", formula);
                let parts = length.div_ceil(STRETCH);
                let sizes = [parts * slices, slices, length, step, STRETCH];
                launch = Launch::new(program, sizes[0].div_ceil(GROUP), sizes[0], sizes)
                    .walking(&replaced(x.shape(), axis, 1), [Strided::of(&x.layout)]);
                launch.work *= length.min(STRETCH).div_ceil(2);
                (result_shape, axis) = ([parts, slices], 0);
            } else {
                launch = wgsl::reduce(formula, identity, &x.layout, axis);
                (result_shape, axis) = ([slices, length.div_ceil(PART)], 1);
            }
            x = Self::blank(&result_shape, x.dtype, bounds).filled(launch, &[&x]);
            if x.size() == slices {
                return x.reshaped(&shape);
            }
        }
    }

    fn has_long_columns(&self, axis: usize) -> bool {
        let (length, is_plain) = (self.shape()[axis], self.layout.is_contiguous());
        is_plain
            && axis == 0
            && self.dtype.is_float()
            && length > STRETCH
            && self.size() >= 16 * length
    }

    /// With no f64 accumulators, dividing first keeps them from overflowing, and a second pass finds
    /// what the first lost to rounding.
    fn mean(&self, axis: usize) -> Self {
        let length = self.shape()[axis];
        if length == 0 {
            return self.full_like(&replaced(self.shape(), axis, 1), f32::NAN);
        }
        let zip = |x: &Self, y: &Self, formula| {
            x.zipped(y, formula, length as f32, DType::F32, Interval::UNUSED)
        };
        let rough = zip(self, self, "x / sizes.number").reduced(Reduction::Sum, axis);
        let lost = zip(self, &rough, "(x - y) / sizes.number").reduced(Reduction::Sum, axis);
        zip(&rough, &lost, "select(x, x + y, is_finite(y))")
    }

    /// The least position among those that hold the maximum.
    pub(super) fn argmax(&self, axis: usize) -> Self {
        let (best, length) = (
            self.reduced(Reduction::Max, axis).expanded(self.shape()),
            self.shape()[axis],
        );
        let program = Program::new("winners", [include_str!("kernels/winners.wgsl"), ""]);
        let along = counting(self.shape(), axis);
        let layouts = [
            Strided::of(&self.layout),
            Strided::of(&best.layout),
            Strided(&along, 0),
        ];
        let launch = Launch::each(program, self.shape(), layouts, [length - 1]);
        let winners = Self::blank(self.shape(), DType::I64, Interval::up_to(length - 1));
        winners
            .filled(launch, &[self, &best])
            .reduced(Reduction::Min, axis)
    }

    /// Hillis and Steele's scan: each pass adds to an element the one that is twice as far back as
    /// the last pass did.
    pub(super) fn cumsum(&self, axis: usize) -> Self {
        let (shape, length) = (self.shape(), self.shape()[axis]);
        let bounds = Interval::of_result([self], |[x]| x.summed(length));
        let program = Program::new("scan", [include_str!("kernels/scan.wgsl"), ""]);
        let (along, step) = (counting(shape, axis), strides_from_shape(shape)[axis]);
        let mut x = self.dense();
        for distance in (0..)
            .map(|pass| 1 << pass)
            .take_while(|&distance| distance < length && self.size() > 0)
        {
            let launch = Launch::each(program, shape, [Strided(&along, 0)], [distance, step]);
            x = Self::blank(shape, x.dtype, bounds).filled(launch, &[&x]);
        }
        x
    }
}

/// Strides by which an element's position is its index along `axis`.
pub(super) fn counting(shape: &[usize], axis: usize) -> Vec<usize> {
    replaced(&vec![0; shape.len()], axis, 1)
}
