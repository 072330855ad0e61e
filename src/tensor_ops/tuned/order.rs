//! Working through an array in the order in which it lies in memory.
//!
//! A transposed array is a contiguous one with its axes renamed. So a kernel renames them back, runs
//! at full speed, and gives its result the same renaming. As in PyTorch, that result is not contiguous.

use super::strided::{Elements, dense};
use crate::tensor_data::{Dims, Layout, TensorData};
use crate::tensor_ops::Element;
use crate::tensor_ops::host::replaced;

/// An array's axes, from the one with the longest stride to the one with the shortest.
pub struct Order(Dims);

impl Order {
    /// An axis that is broadcast, or of size 1, stays where it is.
    pub fn of(shape: &[usize], strides: &[usize]) -> Self {
        let moves = |&axis: &usize| shape[axis] > 1 && strides[axis] > 0;
        let mut moving = Dims::from_iter((0..shape.len()).filter(moves));
        moving.sort_by_key(|&axis| strides[axis]);
        let next = |axis| moves(&axis).then(|| moving.pop()).flatten().unwrap_or(axis);
        Self((0..shape.len()).map(next).collect())
    }

    /// The row-major order of `dims` axes, but with `axis` last.
    pub fn ending_with(axis: usize, dims: usize) -> Self {
        Self(
            (0..dims)
                .filter(|&other| other != axis)
                .chain([axis])
                .collect(),
        )
    }

    /// Likewise, with `axis` first.
    pub fn starting_with(axis: usize, dims: usize) -> Self {
        Self(
            [axis]
                .into_iter()
                .chain((0..dims).filter(|&other| other != axis))
                .collect(),
        )
    }

    /// Where `axis` comes.
    pub fn place_of(&self, axis: usize) -> usize {
        self.0
            .iter()
            .position(|&own| own == axis)
            .expect("each axis has a place")
    }

    /// One number for each axis, put in this order.
    pub fn arrange(&self, numbers: &[usize]) -> Dims {
        self.0.iter().map(|&axis| numbers[axis]).collect()
    }

    /// The sizes `[outer, length, inner]` of `shape` in this order: before `axis`, its own, and after.
    pub fn around(&self, shape: &[usize], axis: usize) -> [usize; 3] {
        around(&self.arrange(shape), self.place_of(axis))
    }

    /// A view of `x` with its axes in this order.
    pub fn view<T: Element>(&self, x: &TensorData<T>) -> TensorData<T> {
        let (shape, strides) = (self.arrange(x.shape()), self.arrange(x.strides()));
        x.restride(&shape, &strides, x.offset())
            .expect("it has the same elements")
    }

    /// The elements of `x` in this order.
    pub fn dense<'a, T: Element>(&self, x: &'a TensorData<T>) -> Elements<'a, T> {
        match dense(&self.view(x)) {
            Elements::Borrowed(all) => Elements::Borrowed(&x.storage()[x.offset()..][..all.len()]),
            Elements::Copied(all) => Elements::Copied(all),
        }
    }

    /// A new array of `shape`, every element of which `fill` writes in this order.
    pub fn data<T: Element>(&self, shape: &[usize], fill: impl FnOnce(&mut [T])) -> TensorData<T> {
        let result = super::buffers::data(&self.arrange(shape), fill);
        if self.0.is_sorted() {
            return result;
        }
        result
            .viewed(self.restored(result.layout()))
            .expect("it has the same elements")
    }

    fn restored(&self, layout: &Layout) -> Layout {
        let back = Self((0..self.0.len()).map(|axis| self.place_of(axis)).collect());
        let (shape, strides) = (back.arrange(layout.shape()), back.arrange(layout.strides()));
        Layout::new(&shape, &strides, 0).expect("it has the same sizes")
    }
}

/// The sizes `[outer, length, inner]` of `shape`: before `axis`, its own, and after it.
pub fn around(shape: &[usize], axis: usize) -> [usize; 3] {
    let product = |sizes: &[usize]| sizes.iter().product();
    [
        product(&shape[..axis]),
        shape[axis],
        product(&shape[axis + 1..]),
    ]
}

/// `kernel`, which treats each slice along `axis` by itself, of `x`. A slice that a broadcast repeats
/// is done once, and the result repeats it in the same way.
pub fn once_for_repeats<T: Element, U: Element>(
    x: &TensorData<T>,
    axis: usize,
    kernel: impl FnOnce(&TensorData<T>) -> TensorData<U>,
) -> TensorData<U> {
    let repeats = |a: usize| a != axis && x.strides()[a] == 0 && x.shape()[a] > 1;
    let own = Dims::from_iter((0..x.dims()).map(|a| if repeats(a) { 1 } else { x.shape()[a] }));
    let result = kernel(
        &x.restride(&own, x.strides(), x.offset())
            .expect("it has fewer elements"),
    );
    if own[..] == *x.shape() {
        return result;
    }
    let whole = result
        .layout()
        .expand(&replaced(x.shape(), axis, result.shape()[axis]));
    whole
        .and_then(|whole| result.viewed(whole))
        .expect("only axes of size 1 grow")
}
