//! Reducing an expression: each chunk gives totals, which are merged in a fixed order.

use std::ops::Range;

use super::error::{ChunkError, refuse_unless};
use super::formulas::Real;
use super::memory::PartialTensor;
use super::plan::Plan;
use super::threads::in_order;
use super::total::Total;
use super::worker::Worker;
use super::{EvalOptions, Expr, Reduce, chunk_region};
use crate::store::elements::filled;
use crate::tensor::{Int, Tensor};
use crate::tensor_data::to_index;
use crate::tensor_ops::DType;

impl Expr<'_> {
    /// Combines all the elements. The result is the same to the last bit on any number of threads.
    ///
    /// # Errors
    ///
    /// If the sources differ in shape, one fails, or there is no element to be the least or greatest.
    pub fn reduce_all(&self, op: Reduce, options: &EvalOptions) -> Result<f64, ChunkError> {
        let plan = Plan::new(self, None, options)?;
        check_count(op, plan.shape.iter().product(), &plan.shape)?;
        match self.dtype() {
            DType::F32 => all::<f32>(&plan, op),
            _ => all::<f64>(&plan, op),
        }
    }

    /// Combines the elements along `axis`, which vanishes. A negative axis counts from the end.
    ///
    /// The result is in memory, and has this expression's [type](Self::dtype).
    ///
    /// # Errors
    ///
    /// As for [`reduce_all`](Self::reduce_all), or if there is no such axis.
    pub fn reduce(
        &self,
        op: Reduce,
        axis: impl Int,
        options: &EvalOptions,
    ) -> Result<Tensor, ChunkError> {
        self.reduce_axis(op, axis.to_isize(), options)
    }

    /// Not generic, so that the loops behind it are compiled here and not in each caller's crate.
    fn reduce_axis(
        &self,
        op: Reduce,
        axis: isize,
        options: &EvalOptions,
    ) -> Result<Tensor, ChunkError> {
        let plan = Plan::new(self, None, options)?;
        let (shape, rank) = (&plan.shape, plan.shape.len().cast_signed());
        refuse_unless!(
            (-rank..rank).contains(&axis),
            "cannot reduce {shape:?} along axis {axis}: there is no such axis"
        );
        let axis = axis.rem_euclid(rank).cast_unsigned();
        check_count(op, shape[axis], shape)?;
        match self.dtype() {
            DType::F32 => along::<f32>(&plan, op, axis),
            _ => along::<f64>(&plan, op, axis),
        }
    }
}

fn check_count(op: Reduce, count: usize, shape: &[usize]) -> Result<(), ChunkError> {
    refuse_unless!(
        count > 0 || matches!(op, Reduce::Sum | Reduce::Mean),
        "cannot reduce {shape:?} by {op:?}: there are no elements to choose from"
    );
    Ok(())
}

fn all<T: Real>(plan: &Plan, op: Reduce) -> Result<f64, ChunkError> {
    let start = || {
        let mut worker = Worker::<T>::new(plan)?;
        Ok(move |job, total: &mut [Total; 1]| {
            *total = [op.start()];
            worker.scan(&plan.region(job), |strip| op.fold(total, strip, 1))
        })
    };
    let mut total = op.start();
    in_order(plan.jobs(), plan.threads(0, 0), start, |_, &[partial]| {
        op.merge(&mut total, partial);
        Ok(())
    })?;
    Ok(op.finish(total, plan.shape.iter().product()))
}

fn along<T: Real>(plan: &Plan, op: Reduce, axis: usize) -> Result<Tensor, ChunkError> {
    let length = plan.shape[axis];
    let most_totals = plan.chunk_size() / plan.chunk_shape[axis];
    let start = || {
        let mut worker = Worker::<T>::new(plan)?;
        let mut values = filled(&[plan.chunk_size()], T::zero())?;
        Ok(move |job, totals: &mut Vec<Total>| {
            let chunk = region_with_fastest(plan, axis, job);
            let values = &mut values[..size_of_region(&chunk)];
            worker.fill(&chunk, values, |x| x)?;
            totals.clear();
            totals.reserve_exact(most_totals);
            totals.resize(values.len() / chunk[axis].len(), op.start());
            op.fold(totals, values, size_of_region(&chunk[axis + 1..]));
            Ok(())
        })
    };

    let finish = |total| T::from_float(op.finish(total, length));
    let mut shape = plan.shape.clone();
    shape.remove(axis);
    let mut result = PartialTensor::new(&shape, finish(op.start()))?;
    let mut totals = Vec::new();
    let threads = plan.threads(
        most_totals.saturating_mul(size_of::<Total>()),
        plan.chunk_size(),
    );
    in_order(plan.jobs(), threads, start, |job, partials| {
        let mut region = region_with_fastest(plan, axis, job);
        let covered = region.remove(axis);
        if covered.start == 0 {
            totals.clone_from(partials);
        } else {
            let pairs = totals.iter_mut().zip(partials);
            pairs.for_each(|(total, &partial)| op.merge(total, partial));
        }
        if covered.end == length {
            result.paste(&region, &totals, finish);
        }
        Ok(())
    })?;
    result.into_tensor()
}

/// The chunk of `job`, in an order where `axis` varies fastest. Each line of chunks along it is then
/// finished before the next begins, so only one line's totals are ever kept.
fn region_with_fastest(plan: &Plan, axis: usize, job: usize) -> Vec<Range<usize>> {
    let (mut counts, mut chunk) = (plan.counts.clone(), vec![0; plan.shape.len()]);
    counts[axis..].rotate_left(1);
    to_index(job, &counts, &mut chunk);
    chunk[axis..].rotate_right(1);
    chunk_region(&plan.shape, &plan.chunk_shape, &chunk)
}

fn size_of_region(region: &[Range<usize>]) -> usize {
    region.iter().map(Range::len).product()
}
