//! Map, zip and select, a run at a time.
//!
//! Broadcasting becomes a stride of 0 and axes are merged, so the usual cases are a few long runs.
//! A formula sees only plain slices, which the compiler can turn into vector instructions.

use super::{GRAIN, Reader, fill};
use crate::tensor_data::{TensorData, shape_broadcast};
use crate::tensor_ops::Element;
use crate::tensor_ops::walk::Walk;

type MapRun<'a, T, U> = dyn Fn(&[T], &mut [U]) + Sync + 'a;
type ZipRun<'a, T, U> = dyn Fn(&[T], &[T], &mut [U]) + Sync + 'a;

pub(super) fn map<T: Element, U: Element>(x: &TensorData<T>, f: &MapRun<T, U>) -> TensorData<U> {
    let walk = Walk::new(x.shape(), [x.strides()], [x.offset()]);
    fill(x.shape(), GRAIN, &|first, results| {
        let mut xs = Reader::new(x, walk.steps[0]);
        walk.runs(first..first + results.len(), &mut |run, [start]| {
            f(xs.run(start, run.len()), &mut results[run]);
        });
    })
}

pub(super) fn zip<T: Element, U: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    f: &ZipRun<T, U>,
) -> TensorData<U> {
    const CHECKED: &str = "the caller checked that the shapes broadcast";
    let shape = shape_broadcast(left.shape(), right.shape()).expect(CHECKED);
    let [left, right] = [left, right].map(|x| x.expand(&shape).expect(CHECKED));
    let walk = Walk::new(
        &shape,
        [left.strides(), right.strides()],
        [left.offset(), right.offset()],
    );
    fill(&shape, GRAIN, &|first, results| {
        let mut xs = Reader::new(&left, walk.steps[0]);
        let mut ys = Reader::new(&right, walk.steps[1]);
        walk.runs(first..first + results.len(), &mut |run, [x, y]| {
            f(
                xs.run(x, run.len()),
                ys.run(y, run.len()),
                &mut results[run],
            );
        });
    })
}

pub(super) fn select<T: Element>(
    mask: &TensorData<bool>,
    yes: &TensorData<T>,
    no: &TensorData<T>,
) -> TensorData<T> {
    let strides = [mask.strides(), yes.strides(), no.strides()];
    let walk = Walk::new(
        mask.shape(),
        strides,
        [mask.offset(), yes.offset(), no.offset()],
    );
    fill(mask.shape(), GRAIN, &|first, results| {
        let mut masks = Reader::new(mask, walk.steps[0]);
        let mut xs = Reader::new(yes, walk.steps[1]);
        let mut ys = Reader::new(no, walk.steps[2]);
        walk.runs(first..first + results.len(), &mut |run, [m, x, y]| {
            let n = run.len();
            let choices = masks.run(m, n).iter().zip(xs.run(x, n)).zip(ys.run(y, n));
            for (result, ((&take, &x), &y)) in results[run].iter_mut().zip(choices) {
                *result = std::hint::select_unpredictable(take, x, y);
            }
        });
    })
}
