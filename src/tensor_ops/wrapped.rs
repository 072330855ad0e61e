//! What happens around a kernel: its caller's settings are set aside, and a profile times it.
//!
//! Every kernel comes through here, so none has to know of either, whoever wrote it.

use std::time::Instant;

use smallvec::SmallVec;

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

impl Wrapped {
    fn run<R: Outcome>(
        &self,
        name: &'static str,
        inputs: &[&Array],
        kernel: impl FnOnce(&dyn Backend) -> R,
    ) -> R {
        let backend = self.0.bare_backend();
        // A GPU's kernels never wait for rayon, and `gpu::count` must see them.
        let kernel = || match self.0.is_gpu() {
            true => kernel(backend),
            false => set_aside(|| kernel(backend)),
        };
        if !profile::is_on() {
            return kernel();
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
            profile::record(name, [start, end], moved);
        }
        outcome
    }
}

impl Backend for Wrapped {
    fn map(&self, op: UnaryOp, x: &Array) -> Array {
        self.run(op.name(), &[x], |backend| backend.map(op, x))
    }

    fn zip(&self, op: BinaryOp, left: &Array, right: &Array) -> Array {
        self.run(op.name(), &[left, right], |backend| {
            backend.zip(op, left, right)
        })
    }

    fn compare(&self, op: Comparison, left: &Array, right: &Array) -> Array {
        self.run("compare", &[left, right], |backend| {
            backend.compare(op, left, right)
        })
    }

    fn select(&self, mask: &Array, yes: &Array, no: &Array) -> Array {
        self.run("select", &[mask, yes, no], |backend| {
            backend.select(mask, yes, no)
        })
    }

    fn copy(&self, x: &Array, dtype: DType) -> Array {
        self.run("copy", &[x], |backend| backend.copy(x, dtype))
    }

    fn reduce(&self, op: Reduction, x: &Array, axis: usize) -> Array {
        self.run(op.name(), &[x], |backend| backend.reduce(op, x, axis))
    }

    fn argmax(&self, x: &Array, axis: usize) -> Array {
        self.run("argmax", &[x], |backend| backend.argmax(x, axis))
    }

    fn cumsum(&self, x: &Array, axis: usize) -> Array {
        self.run("cumsum", &[x], |backend| backend.cumsum(x, axis))
    }

    fn matmul(&self, left: &Array, right: &Array) -> Array {
        self.run("matmul", &[left, right], |backend| {
            backend.matmul(left, right)
        })
    }

    fn gather(&self, x: &Array, axis: usize, index: &Array) -> Result<Array, i64> {
        // Of `x`, it reads only as much as it writes.
        let read_and_written = self.run("gather", &[index], |backend| {
            let picked = backend.gather(x, axis, index)?;
            Ok([picked.clone(), picked])
        });
        read_and_written.map(|[_, picked]| picked)
    }

    fn scatter_add(&self, values: &Array, axis: usize, index: &Array, shape: &[usize]) -> Array {
        self.run("scatter_add", &[values, index], |backend| {
            backend.scatter_add(values, axis, index, shape)
        })
    }

    fn place(&self, parts: &[(&Array, usize)], axis: usize, step: usize, shape: &[usize]) -> Array {
        let inputs: Vec<&Array> = parts.iter().map(|&(part, _)| part).collect();
        self.run("join", &inputs, |backend| {
            backend.place(parts, axis, step, shape)
        })
    }

    fn im2col(&self, x: &Array, window: Window) -> Array {
        self.run("im2col", &[x], |backend| backend.im2col(x, window))
    }

    fn col2im(&self, x: &Array, window: Window, shape: [usize; 2]) -> Array {
        self.run("col2im", &[x], |backend| backend.col2im(x, window, shape))
    }

    fn fused(&self, fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
        self.run(fusion.name(), inputs, |backend| {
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
        self.run(fusion.name(), &all, |backend| {
            backend.fused_backward(fusion, grad, inputs, wanted)
        })
    }
}
