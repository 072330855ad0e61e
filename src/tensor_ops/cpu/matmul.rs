//! The batched matrix product, by the gemm crate.
//!
//! gemm takes a row stride and a column stride for each matrix, so no view needs copying first.

use super::{GRAIN, fill};
use crate::tensor_data::TensorData;
use crate::tensor_ops::formulas::Number;
use crate::tensor_ops::host::{Loops, output, replaced};
use crate::tensor_ops::naive::Naive;
use crate::tensor_ops::walk::Walk;

pub(super) fn matmul<T: Number>(left: &TensorData<T>, right: &TensorData<T>) -> TensorData<T> {
    if !T::DTYPE.is_float() {
        return Naive::matmul(left, right);
    }
    let batch = left.dims() - 2;
    let (m, k, n) = (
        left.shape()[batch],
        left.shape()[batch + 1],
        right.shape()[batch + 1],
    );
    let shape = replaced(left.shape(), batch + 1, n);
    if left.size() == 0 || right.size() == 0 {
        return output(vec![T::default(); shape.iter().product()], &shape);
    }
    let strides = [&left.strides()[..batch], &right.strides()[..batch]];
    let walk = Walk::new(&shape[..batch], strides, [left.offset(), right.offset()]);
    // A multiply-add inside gemm costs a small part of what an element of a map does.
    let matrices_in_piece = (16 * GRAIN).div_ceil((m * n).saturating_mul(k));
    fill(&shape, matrices_in_piece * m * n, &|first, results| {
        let matrices = first / (m * n)..(first + results.len()) / (m * n);
        let mut products = results.chunks_mut(m * n);
        walk.runs(matrices, &mut |run, [x, y]| {
            for (i, product) in products.by_ref().take(run.len()).enumerate() {
                let x = Matrix::inside(left, x + i * walk.steps[0]);
                multiply(&x, &Matrix::inside(right, y + i * walk.steps[1]), product);
            }
        });
    })
}

/// A matrix with at least one element, all of them inside `storage`.
struct Matrix<'a, T> {
    storage: &'a [T],
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<'a, T: Copy> Matrix<'a, T> {
    /// The matrix along the last two axes of `x` whose first element is at `position`.
    fn inside(x: &'a TensorData<T>, position: usize) -> Self {
        let axes = [x.dims() - 2, x.dims() - 1];
        let shape = axes.map(|axis| x.shape()[axis]);
        // The stride of an axis of size 1 may be anything, so it is not passed on.
        let strides = axes.map(|axis| {
            if x.shape()[axis] == 1 {
                1
            } else {
                x.strides()[axis]
            }
        });
        let last = (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1];
        Self {
            storage: &x.storage()[position..=position + last],
            shape,
            strides: strides.map(|stride| stride as isize),
        }
    }
}

/// Overwrites the row-major `product` with `left` times `right`. `T` is f32 or f64.
#[allow(unsafe_code)]
fn multiply<T: Number>(left: &Matrix<T>, right: &Matrix<T>, product: &mut [T]) {
    let ([m, k], [inner, n]) = (left.shape, right.shape);
    assert!(k == inner && product.len() == m * n);
    let (zero, one) = (T::from_integer(0), T::from_integer(1));
    // SAFETY: gemm reads the elements that the shapes and strides describe, which `Matrix` keeps
    // inside its slices, and writes the m × n elements of `product`, which nothing else borrows.
    unsafe {
        gemm::gemm(
            m,
            n,
            k,
            product.as_mut_ptr(),
            1,
            n as isize,
            false,
            left.storage.as_ptr(),
            left.strides[1],
            left.strides[0],
            right.storage.as_ptr(),
            right.strides[1],
            right.strides[0],
            zero,
            one,
            false,
            false,
            false,
            gemm::Parallelism::Rayon(0),
        );
    }
}
