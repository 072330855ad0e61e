//! Evaluating an expression into a sink, or into a tensor.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::error::{ChunkError, refuse_unless};
use super::formulas::Real;
use super::memory::PartialTensor;
use super::plan::Plan;
use super::threads::in_order;
use super::worker::{Bytes, Worker};
use super::{ChunkSink, EvalOptions, Expr};
use crate::tensor::Tensor;
use crate::tensor_ops::DType;

impl Expr<'_> {
    /// Computes each chunk of `sink` and writes it, converted as by [`Tensor::to_dtype`].
    ///
    /// # Errors
    ///
    /// If the shapes differ, or a source or the sink fails. Earlier chunks stay written.
    pub fn write_to(
        &self,
        sink: &mut dyn ChunkSink,
        options: &EvalOptions,
    ) -> Result<(), ChunkError> {
        let (shape, target) = (self.shape()?, sink.shape());
        refuse_unless!(
            shape == target,
            "cannot write a result of {shape:?} to a sink of {target:?}"
        );
        let plan = Plan::new(self, Some(sink.chunk_shape()), options)?;
        let dtype = sink.dtype();
        let mut write = |region: &[Range<usize>], bytes: &[u8]| sink.write(region, bytes);
        match self.dtype() {
            DType::F32 => stream::<f32>(&plan, dtype, &mut write),
            _ => stream::<f64>(&plan, dtype, &mut write),
        }
    }

    /// The whole result, in memory.
    ///
    /// # Errors
    ///
    /// If the sources differ in shape, one fails, or there is no room for the result.
    pub fn to_tensor(&self, options: &EvalOptions) -> Result<Tensor, ChunkError> {
        let plan = Plan::new(self, None, options)?;
        match self.dtype() {
            DType::F32 => collect::<f32>(&plan),
            _ => collect::<f64>(&plan),
        }
    }
}

type Write<'a> = dyn FnMut(&[Range<usize>], &[u8]) -> Result<(), ChunkError> + 'a;

/// Computes each chunk in `T`, and hands it to `write` as elements of `dtype`.
fn stream<T: Real>(plan: &Plan, dtype: DType, write: &mut Write) -> Result<(), ChunkError> {
    let start = || {
        let mut worker = Worker::<T>::new(plan)?;
        Ok(move |job, buffer: &mut Bytes| {
            let chunk = plan.region(job);
            let lengths = chunk.iter().map(Range::len);
            let bytes = buffer.resize(lengths.fold(dtype.bytes(), usize::saturating_mul))?;
            match dtype {
                DType::F32 => worker.fill(&chunk, cast_slice_mut(bytes), T::cast::<f32>),
                DType::F64 => worker.fill(&chunk, cast_slice_mut(bytes), T::cast::<f64>),
                DType::I64 => worker.fill(&chunk, cast_slice_mut(bytes), T::cast::<i64>),
                DType::U8 => worker.fill(&chunk, bytes, T::cast::<u8>),
                DType::Bool => worker.fill(&chunk, bytes, |x| u8::from(!x.is_zero())),
            }
        })
    };
    let threads = plan.threads(plan.chunk_size().saturating_mul(dtype.bytes()), 0);
    in_order(plan.jobs(), threads, start, |job, buffer| {
        write(&plan.region(job), buffer.as_slice())
    })
}

fn collect<T: Real>(plan: &Plan) -> Result<Tensor, ChunkError> {
    let mut result = PartialTensor::new(&plan.shape, T::zero())?;
    stream::<T>(plan, T::DTYPE, &mut |region, bytes| {
        result.paste(region, cast_slice(bytes), |x: T| x);
        Ok(())
    })?;
    result.into_tensor()
}
