//! What happens around a kernel: its caller's settings are set aside, and it is timed and counted.
//!
//! Every kernel comes through here, so none has to know of these, whoever wrote it.

use std::time::Instant;

use smallvec::SmallVec;

use super::flops::{self, size, width};
use super::{
    Array, Backend, BinaryOp, Comparison, DType, Device, Fusion, Reduction, Results, UnaryOp,
    Window,
};
use crate::profile;
use crate::scoped::set_aside;

pub(super) struct Wrapped(pub Device);

/// What a kernel returns.
trait Outcome {
    /// The arrays in it, or `None` if no kernel ran to its end.
    fn arrays(&self) -> Option<&[Array]>;
}

impl Outcome for Array {
    fn arrays(&self) -> Option<&[Array]> {
        Some(std::slice::from_ref(self))
    }
}

impl Outcome for Result<[Array; 2], i64> {
    fn arrays(&self) -> Option<&[Array]> {
        Some(self.as_ref().ok()?)
    }
}

impl Outcome for Option<Results> {
    fn arrays(&self) -> Option<&[Array]> {
        self.as_deref()
    }
}

/// The size of the distinct elements of `x`.
fn bytes(x: &Array, device: Device) -> u64 {
    let each = match device.is_gpu() {
        true => 4,
        false => x.dtype().bytes(),
    };
    let axes = x.shape().iter().zip(x.layout().strides());
    let distinct = axes.map(|(&size, &stride)| if stride == 0 { size.min(1) } else { size });
    (distinct.product::<usize>() * each) as u64
}

/// The FLOPs of an elementwise kernel, given its result.
fn one_each(result: &Array) -> u64 {
    size(result)
}

/// The FLOPs of a kernel that only moves elements.
fn none(_result: &Array) -> u64 {
    0
}

impl Wrapped {
    /// Runs `kernel`, whose `flops` follow from its first result.
    fn run<R: Outcome>(
        &self,
        name: &'static str,
        inputs: &[&Array],
        flops: impl FnOnce(&Array) -> u64,
        kernel: impl FnOnce(&dyn Backend) -> R,
    ) -> R {
        self.run_part((name, None), inputs, flops, kernel)
    }

    /// The same, for a kernel that may find only the gradient that `part` names.
    fn run_part<R: Outcome>(
        &self,
        (name, part): (&'static str, Option<&'static str>),
        inputs: &[&Array],
        flops: impl FnOnce(&Array) -> u64,
        kernel: impl FnOnce(&dyn Backend) -> R,
    ) -> R {
        let backend = self.0.bare_backend();
        // A GPU's kernels never wait for rayon, and `gpu::count` must see them.
        let kernel = || match self.0.is_gpu() {
            true => kernel(backend),
            false => set_aside(|| kernel(backend)),
        };
        let count = |results: &[Array]| {
            let flops = results.first().map_or(0, flops);
            profile::count(flops);
            flops
        };
        if !profile::is_on() {
            let outcome = kernel();
            if profile::is_counting()
                && let Some(results) = outcome.arrays()
            {
                count(results);
            }
            return outcome;
        }
        self.0.synchronize();
        let start = Instant::now();
        let outcome = kernel();
        self.0.synchronize();
        let end = Instant::now();
        if let Some(results) = outcome.arrays() {
            let moved = inputs
                .iter()
                .copied()
                .chain(results)
                .map(|x| bytes(x, self.0))
                .sum();
            profile::record(name, part, [start, end], moved, count(results));
        }
        outcome
    }
}

impl Backend for Wrapped {
    fn map(&self, op: UnaryOp, x: &Array) -> Array {
        self.run(op.name(), &[x], one_each, |backend| backend.map(op, x))
    }

    fn zip(&self, op: BinaryOp, left: &Array, right: &Array) -> Array {
        self.run(op.name(), &[left, right], one_each, |backend| {
            backend.zip(op, left, right)
        })
    }

    fn compare(&self, op: Comparison, left: &Array, right: &Array) -> Array {
        self.run("compare", &[left, right], one_each, |backend| {
            backend.compare(op, left, right)
        })
    }

    fn select(&self, mask: &Array, yes: &Array, no: &Array) -> Array {
        self.run("select", &[mask, yes, no], one_each, |backend| {
            backend.select(mask, yes, no)
        })
    }

    fn copy(&self, x: &Array, dtype: DType) -> Array {
        self.run("copy", &[x], none, |backend| backend.copy(x, dtype))
    }

    fn reduce(&self, op: Reduction, x: &Array, axis: usize) -> Array {
        let flops = |_: &Array| size(x);
        self.run(op.name(), &[x], flops, |backend| {
            backend.reduce(op, x, axis)
        })
    }

    fn argmax(&self, x: &Array, axis: usize) -> Array {
        let flops = |_: &Array| size(x);
        self.run("argmax", &[x], flops, |backend| backend.argmax(x, axis))
    }

    fn cumsum(&self, x: &Array, axis: usize) -> Array {
        self.run("cumsum", &[x], one_each, |backend| backend.cumsum(x, axis))
    }

    fn matmul(&self, left: &Array, right: &Array) -> Array {
        let flops = |product: &Array| 2 * size(product) * width(left);
        self.run("matmul", &[left, right], flops, |backend| {
            backend.matmul(left, right)
        })
    }

    fn gather(&self, x: &Array, axis: usize, index: &Array) -> Result<Array, i64> {
        // Of `x`, it reads only as much as it writes.
        let read_and_written = self.run("gather", &[index], none, |backend| {
            let picked = backend.gather(x, axis, index)?;
            Ok([picked.clone(), picked])
        });
        read_and_written.map(|[_, picked]| picked)
    }

    fn scatter_add(&self, values: &Array, axis: usize, index: &Array, shape: &[usize]) -> Array {
        let flops = |_: &Array| size(values);
        self.run("scatter_add", &[values, index], flops, |backend| {
            backend.scatter_add(values, axis, index, shape)
        })
    }

    fn place(&self, parts: &[(&Array, usize)], axis: usize, step: usize, shape: &[usize]) -> Array {
        let inputs: Vec<&Array> = parts.iter().map(|&(part, _)| part).collect();
        self.run("join", &inputs, none, |backend| {
            backend.place(parts, axis, step, shape)
        })
    }

    fn im2col(&self, x: &Array, window: Window) -> Array {
        self.run("im2col", &[x], none, |backend| backend.im2col(x, window))
    }

    fn col2im(&self, x: &Array, window: Window, shape: [usize; 2]) -> Array {
        let flops = |_: &Array| size(x);
        self.run("col2im", &[x], flops, |backend| {
            backend.col2im(x, window, shape)
        })
    }

    fn fused(&self, fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
        let flops = |output: &Array| flops::forward(fusion, inputs, output);
        self.run(fusion.name(), inputs, flops, |backend| {
            backend.fused(fusion, inputs)
        })
    }

    fn fused_backward(
        &self,
        fusion: Fusion,
        grad: &Array,
        inputs: &[&Array],
        wanted: &[bool],
    ) -> Option<Results> {
        let all: SmallVec<[&Array; 4]> = [grad].iter().chain(inputs).copied().collect();
        let find = |part, wanted: &[bool]| {
            let flops = |_: &Array| flops::backward(fusion, grad, inputs, wanted);
            self.run_part((fusion.name(), part), &all, flops, |backend| {
                backend.fused_backward(fusion, grad, inputs, wanted)
            })
        };
        if !matches!(fusion, Fusion::Conv { .. } | Fusion::ConvTranspose { .. }) {
            return find(None, wanted);
        }
        // A convolution's gradients share no work, and their costs can differ widely.
        let parts = ["input", "weight", "bias"].into_iter().enumerate();
        let parts = parts.filter(|&(number, _)| wanted.get(number) == Some(&true));
        let alone = |(number, part)| {
            find(
                Some(part),
                &[0, 1, 2].map(|it| it == number)[..wanted.len()],
            )?
            .pop()
        };
        parts.map(alone).collect()
    }
}
