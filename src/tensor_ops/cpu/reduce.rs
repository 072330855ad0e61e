//! Reduction along one axis, reading memory in order.
//!
//! One running total is a chain in which each addition waits for the last. So both ways here keep a
//! row of results, and fold a row of elements into it at once. Summing down the columns of a matrix,
//! the row is part of the answer. Summing along a long lane, it is partial results, merged at the end.

use super::{GRAIN, Reader, fill};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Element;
use crate::tensor_ops::host::{output, replaced};
use crate::tensor_ops::walk::Walk;

/// The length of a row of results.
const WIDTH: usize = 64;

type FoldRow<'a, T, A> = dyn Fn(&mut [A], &[T]) + Sync + 'a;
type Merge<'a, A> = dyn Fn(A, A) -> A + Sync + 'a;

pub(super) fn reduce<T: Element, A: Element>(
    x: &TensorData<T>,
    axis: usize,
    start: A,
    fold_row: &FoldRow<T, A>,
    merge: &Merge<A>,
) -> TensorData<A> {
    let shape = replaced(x.shape(), axis, 1);
    if x.size() == 0 {
        return output(vec![start; shape.iter().product()], &shape);
    }
    let (length, stride) = (x.shape()[axis], x.strides()[axis]);
    let walk = Walk::new(&shape, [x.strides()], [x.offset()]);
    if length > WIDTH && (stride == 1 || walk.size == 1) {
        let lane = Lane {
            x,
            stride,
            start,
            fold_row,
            merge,
        };
        return fill(&shape, GRAIN.div_ceil(length), &|first, results| {
            walk.runs(first..first + results.len(), &mut |run, [position]| {
                for (i, result) in results[run].iter_mut().enumerate() {
                    *result = lane.fold(position + i * walk.steps[0], length);
                }
            });
        });
    }
    fill(
        &shape,
        (GRAIN / length).max(4 * WIDTH),
        &|first, results| {
            results.fill(start);
            let mut rows = Reader::new(x, walk.steps[0]);
            walk.runs(first..first + results.len(), &mut |run, [position]| {
                for k in 0..length {
                    fold_row(
                        &mut results[run.clone()],
                        rows.run(position + k * stride, run.len()),
                    );
                }
            });
        },
    )
}

struct Lane<'a, T, A> {
    x: &'a TensorData<T>,
    stride: usize,
    start: A,
    fold_row: &'a FoldRow<'a, T, A>,
    merge: &'a Merge<'a, A>,
}

impl<T: Element, A: Element> Lane<'_, T, A> {
    fn fold(&self, position: usize, length: usize) -> A {
        if length > GRAIN {
            let half = length / 2;
            let (first, second) = rayon::join(
                || self.fold(position, half),
                || self.fold(position + half * self.stride, length - half),
            );
            return (self.merge)(first, second);
        }
        let mut partial = [self.start; WIDTH];
        for row in Reader::new(self.x, self.stride)
            .run(position, length)
            .chunks(WIDTH)
        {
            (self.fold_row)(&mut partial, row);
        }
        partial.into_iter().fold(self.start, self.merge)
    }
}
