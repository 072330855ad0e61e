//! The lower or upper triangle of each matrix, with no mask to build or to read.

use super::order::Order;
use super::{GRAIN, thread_pool};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Array;

/// `x` with zeros above `diagonal` if it `is_lower`, and otherwise below it.
pub fn triangle(x: &TensorData<f32>, diagonal: isize, is_lower: bool) -> Array {
    let (rows, columns) = (x.dims() - 2, x.dims() - 1);
    // The lower triangle of a transposed matrix is an upper one in memory.
    let is_transposed = x.strides()[rows] == 1 && x.strides()[columns] > 1;
    let [down, across] = if is_transposed {
        [columns, rows]
    } else {
        [rows, columns]
    };
    let diagonal = if is_transposed {
        diagonal.saturating_neg()
    } else {
        diagonal
    };
    let (order, is_lower) = (
        Order::ending_with(across, x.dims()),
        is_lower != is_transposed,
    );
    let (all, height, width) = (order.dense(x), x.shape()[down], x.shape()[across]);
    let result = order.data(x.shape(), |out: &mut [f32]| {
        thread_pool::pieces(out, GRAIN.next_multiple_of(width), |first, out| {
            for (row, out) in (first / width..).zip(out.chunks_mut(width)) {
                let edge = (row % height + usize::from(is_lower))
                    .saturating_add_signed(diagonal)
                    .min(width);
                let (kept, zeros) = if is_lower {
                    (0..edge, edge..width)
                } else {
                    (edge..width, 0..edge)
                };
                out[kept.clone()].copy_from_slice(&all[row * width..][kept]);
                out[zeros].fill(0.0);
            }
        });
    });
    result.into()
}
