//! The backends that run on the CPU differ only in a few loops. This makes a backend of those.

use super::dtype::Stored;
use super::formulas::{self, Arithmetic};
use super::fusion::only;
use super::{
    Array, Backend, BinaryOp, Comparison, DType, Element, Fusion, Reduction, Results, UnaryOp,
    Window, batched, slices, with_data, with_type,
};
use crate::tensor_data::TensorData;

/// The loops, for any element type and any formula. [`Backend`] says what each must do.
pub(super) trait Loops: Sized {
    fn map<T: Element, U: Element>(x: &TensorData<T>, f: impl Fn(T) -> U + Sync) -> TensorData<U>;

    fn zip<T: Element, U: Element>(
        left: &TensorData<T>,
        right: &TensorData<T>,
        f: impl Fn(T, T) -> U + Sync,
    ) -> TensorData<U>;

    fn select<T: Element>(
        mask: &TensorData<bool>,
        yes: &TensorData<T>,
        no: &TensorData<T>,
    ) -> TensorData<T>;

    /// `fold` adds an element to a result. The elements may be dealt in any way among several
    /// results, each begun at `start`, which `merge` then joins, and `finish` rounds.
    fn reduce<T: Element, A: Element>(
        x: &TensorData<T>,
        axis: usize,
        start: A,
        fold: impl Fn(A, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
        finish: impl Fn(A) -> T + Sync,
    ) -> TensorData<T>;

    fn matmul<T: Arithmetic>(left: &TensorData<T>, right: &TensorData<T>) -> TensorData<T>;

    /// Does each of `jobs`, in any order.
    fn each<J: Send>(jobs: impl Iterator<Item = J>, work: impl Fn(J) + Send + Sync);

    // Few backends have their own versions of the rest.

    /// `op` by a formula that takes the place of the shared one.
    fn own_map(_op: UnaryOp, _x: &Array) -> Option<Array> {
        None
    }

    fn own_zip(_op: BinaryOp, _left: &Array, _right: &Array) -> Option<Array> {
        None
    }

    fn contiguous<T: Element>(x: &TensorData<T>) -> TensorData<T> {
        Self::map(x, |x| x)
    }

    fn cast<T: Element, U: Element>(x: &TensorData<T>) -> TensorData<U> {
        Self::map(x, Stored::cast)
    }

    fn argmax<T: Arithmetic>(x: &TensorData<T>, axis: usize) -> TensorData<i64> {
        slices::argmax(x, axis)
    }

    fn cumsum<T: Arithmetic>(x: &TensorData<T>, axis: usize) -> TensorData<T> {
        slices::cumsum(x, axis)
    }

    fn gather<T: Element>(
        x: &TensorData<T>,
        axis: usize,
        index: &TensorData<i64>,
    ) -> Result<TensorData<T>, i64> {
        slices::gather(x, axis, index)
    }

    fn scatter_add<T: Arithmetic>(
        values: &TensorData<T>,
        axis: usize,
        index: &TensorData<i64>,
        shape: &[usize],
    ) -> TensorData<T> {
        slices::scatter_add(values, axis, index, shape)
    }

    fn place<T: Element>(
        parts: &[(&TensorData<T>, usize)],
        axis: usize,
        step: usize,
        shape: &[usize],
    ) -> TensorData<T> {
        slices::place(parts, axis, step, shape)
    }

    fn fused(fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
        fused::<Self>(fusion, inputs)
    }

    fn fused_backward(
        fusion: Fusion,
        grad: &Array,
        inputs: &[&Array],
        wanted: &[bool],
    ) -> Option<Results> {
        fused_backward::<Self>(fusion, grad, inputs, wanted)
    }
}

impl<L: Loops> Backend for L {
    fn map(&self, op: UnaryOp, x: &Array) -> Array {
        let shared = || with_data!(x, [F32, F64] x => formulas::map::<L, _>(op, x).into());
        L::own_map(op, x).unwrap_or_else(shared)
    }

    fn zip(&self, op: BinaryOp, left: &Array, right: &Array) -> Array {
        L::own_zip(op, left, right).unwrap_or_else(|| {
            with_data!(left, [F32, F64, I64] x => formulas::zip::<L, _>(op, x, right.typed()).into())
        })
    }

    fn compare(&self, op: Comparison, left: &Array, right: &Array) -> Array {
        with_data!(left, [F32, F64, I64] x => formulas::compare::<L, _>(op, x, right.typed()))
            .into()
    }

    fn select(&self, mask: &Array, yes: &Array, no: &Array) -> Array {
        with_data!(yes, yes => <L as Loops>::select(mask.typed(), yes, no.typed()).into())
    }

    fn copy(&self, x: &Array, dtype: DType) -> Array {
        with_data!(x, x => with_type!(dtype, U => U::wrap(converted::<L, _, U>(x))))
    }

    fn reduce(&self, op: Reduction, x: &Array, axis: usize) -> Array {
        with_data!(x, [F32, F64, I64] x => formulas::reduce::<L, _>(op, x, axis).into())
    }

    fn argmax(&self, x: &Array, axis: usize) -> Array {
        with_data!(x, [F32, F64, I64] x => <L as Loops>::argmax(x, axis)).into()
    }

    fn cumsum(&self, x: &Array, axis: usize) -> Array {
        with_data!(x, [F32, F64, I64] x => <L as Loops>::cumsum(x, axis).into())
    }

    fn matmul(&self, left: &Array, right: &Array) -> Array {
        with_data!(left, [F32, F64, I64] x => <L as Loops>::matmul(x, right.typed()).into())
    }

    fn gather(&self, x: &Array, axis: usize, index: &Array) -> Result<Array, i64> {
        with_data!(x, x => <L as Loops>::gather(x, axis, index.typed()).map(Array::from))
    }

    fn scatter_add(&self, values: &Array, axis: usize, index: &Array, shape: &[usize]) -> Array {
        let index = index.typed();
        with_data!(values, [F32, F64, I64] x => <L as Loops>::scatter_add(x, axis, index, shape).into())
    }

    fn place(&self, parts: &[(&Array, usize)], axis: usize, step: usize, shape: &[usize]) -> Array {
        with_data!(parts[0].0, first => {
            let rest = parts[1..].iter().map(|&(part, start)| (part.typed(), start));
            let parts = std::iter::once((first, parts[0].1)).chain(rest);
            <L as Loops>::place(&Vec::from_iter(parts), axis, step, shape).into()
        })
    }

    fn im2col(&self, x: &Array, window: Window) -> Array {
        with_data!(x, x => batched::im2col::<L, _>(x, window).into())
    }

    fn col2im(&self, x: &Array, window: Window, shape: [usize; 2]) -> Array {
        with_data!(x, [F32, F64] x => batched::col2im::<L, _>(x, window, shape).into())
    }

    fn fused(&self, fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
        <L as Loops>::fused(fusion, inputs)
    }

    fn fused_backward(
        &self,
        fusion: Fusion,
        grad: &Array,
        inputs: &[&Array],
        wanted: &[bool],
    ) -> Option<Results> {
        <L as Loops>::fused_backward(fusion, grad, inputs, wanted)
    }
}

fn converted<L: Loops, T: Element, U: Element>(x: &TensorData<T>) -> TensorData<U> {
    // As a constant, the choice leaves the other loop uncompiled.
    match const { T::DTYPE as u8 == U::DTYPE as u8 } {
        true => T::wrap(L::contiguous(x)).typed().clone(),
        false => L::cast(x),
    }
}

/// The two fusions that every backend on the CPU has: a packed product and layer normalisation.
pub(super) fn fused<L: Loops>(fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
    if let Fusion::PackedLinear(packing) = fusion {
        let [x, bytes] = [inputs[0], inputs[1]].map(dense::<L>);
        let product = batched::packed_linear::<L>(x.typed(), bytes.typed(), packing)?;
        return Some(smallvec::smallvec![product.into()]);
    }
    let (Fusion::LayerNorm { epsilon }, &[x, weight, bias]) = (fusion, inputs) else {
        return None;
    };
    let [x, weight, bias] = [x, weight, bias].map(dense::<L>);
    let normal = with_data!(&x, [F32, F64] x => {
        batched::layer_norm::<L, _>([x, weight.typed(), bias.typed()], epsilon).into()
    });
    Some(smallvec::smallvec![normal])
}

pub(super) fn fused_backward<L: Loops>(
    fusion: Fusion,
    grad: &Array,
    inputs: &[&Array],
    wanted: &[bool],
) -> Option<Results> {
    let Fusion::LayerNorm { epsilon } = fusion else {
        return None;
    };
    let [grad, x, weight] = [grad, inputs[0], inputs[1]].map(dense::<L>);
    let grads = with_data!(&grad, [F32, F64] grad => {
        let inputs = [grad, x.typed(), weight.typed()];
        batched::layer_norm_backward::<L, _>(inputs, epsilon).map(Array::from)
    });
    Some(only(grads, wanted))
}

fn dense<L: Loops>(x: &Array) -> Array {
    match x.layout().is_contiguous() {
        true => x.clone(),
        false => with_data!(x, [F32, F64] x => L::contiguous(x).into()),
    }
}

/// A kernel's result: `elements`, which fill `shape` in row-major order.
pub(super) fn output<T: Copy>(elements: Vec<T>, shape: &[usize]) -> TensorData<T> {
    TensorData::new(elements, shape).expect("the caller checked the result's shape")
}

/// `values`, with the one for `axis` changed.
pub(super) fn replaced(values: &[usize], axis: usize, value: usize) -> Vec<usize> {
    let mut values = values.to_vec();
    values[axis] = value;
    values
}
