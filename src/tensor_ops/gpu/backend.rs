//! The GPU's operations, under the names that every backend has.

use super::{GpuArray, fused};
use crate::tensor_ops::{
    Array, Backend, BinaryOp, Comparison, DType, Fusion, Reduction, Results, UnaryOp, Window,
};

pub(crate) struct Gpu;

fn on_gpu(array: &Array) -> &GpuArray {
    match array {
        Array::Gpu(array) => array,
        _ => unreachable!("the caller checked the device"),
    }
}

fn all_on_gpu<'a>(arrays: &[&'a Array]) -> Vec<&'a GpuArray> {
    arrays.iter().copied().map(on_gpu).collect()
}

impl Backend for Gpu {
    fn map(&self, op: UnaryOp, x: &Array) -> Array {
        Array::Gpu(on_gpu(x).unary(op))
    }

    fn zip(&self, op: BinaryOp, left: &Array, right: &Array) -> Array {
        Array::Gpu(on_gpu(left).binary(op, on_gpu(right)))
    }

    fn compare(&self, op: Comparison, left: &Array, right: &Array) -> Array {
        Array::Gpu(on_gpu(left).compared(op, on_gpu(right)))
    }

    fn select(&self, mask: &Array, yes: &Array, no: &Array) -> Array {
        Array::Gpu(on_gpu(mask).choose(on_gpu(yes), on_gpu(no)))
    }

    fn copy(&self, x: &Array, dtype: DType) -> Array {
        Array::Gpu(on_gpu(x).converted(dtype))
    }

    fn reduce(&self, op: Reduction, x: &Array, axis: usize) -> Array {
        Array::Gpu(on_gpu(x).reduced(op, axis))
    }

    fn argmax(&self, x: &Array, axis: usize) -> Array {
        Array::Gpu(on_gpu(x).argmax(axis))
    }

    fn cumsum(&self, x: &Array, axis: usize) -> Array {
        Array::Gpu(on_gpu(x).cumsum(axis))
    }

    fn matmul(&self, left: &Array, right: &Array) -> Array {
        Array::Gpu(on_gpu(left).matmul(on_gpu(right)))
    }

    fn gather(&self, x: &Array, axis: usize, index: &Array) -> Result<Array, i64> {
        on_gpu(x).gather(axis, on_gpu(index)).map(Array::Gpu)
    }

    fn scatter_add(&self, values: &Array, axis: usize, index: &Array, shape: &[usize]) -> Array {
        Array::Gpu(on_gpu(values).scatter_add(axis, on_gpu(index), shape))
    }

    fn place(&self, parts: &[(&Array, usize)], axis: usize, step: usize, shape: &[usize]) -> Array {
        let parts: Vec<_> = parts
            .iter()
            .map(|&(part, start)| (on_gpu(part), start))
            .collect();
        Array::Gpu(GpuArray::place(&parts, axis, step, shape))
    }

    fn im2col(&self, x: &Array, window: Window) -> Array {
        Array::Gpu(on_gpu(x).im2col(window))
    }

    fn col2im(&self, x: &Array, window: Window, shape: [usize; 2]) -> Array {
        Array::Gpu(on_gpu(x).col2im(window, shape))
    }

    fn fused(&self, fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
        let results = fused::forward(fusion, &all_on_gpu(inputs))?;
        Some(results.into_iter().map(Array::Gpu).collect())
    }

    fn fused_backward(
        &self,
        fusion: Fusion,
        grad: &Array,
        inputs: &[&Array],
        wanted: &[bool],
    ) -> Option<Results> {
        let results = fused::backward(fusion, on_gpu(grad), &all_on_gpu(inputs), wanted)?;
        Some(results.into_iter().map(Array::Gpu).collect())
    }
}
