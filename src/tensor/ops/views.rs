//! Operations that change only how the storage is read.

use crate::profile;
use crate::tensor::arguments::{Signed, to_shape, wrap};
use crate::tensor::{Int, Ints, Operation, Tensor, or_panic};
use crate::tensor_data::Layout;

impl Tensor {
    /// A view with the axes reordered: axis `i` of the result is axis `order[i]` of this tensor.
    #[track_caller]
    pub fn permute(&self, order: impl Ints) -> Tensor {
        let order = self.axes("permute", order);
        let view = self.array.permute(&order);
        let view = or_panic(view, format_args!("permute {:?}", self.shape()));
        Operation::new("permute", self.sibling(view))
            .rule(self, move |grad| permute_backward(grad, &order))
            .finish()
    }
}

/// The gradient for `x`, given that for `x.permute(order)`. The result has the shape of `x`.
///
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn permute_backward(grad: &Tensor, order: &[usize]) -> Tensor {
    let mut inverse = vec![0; order.len()];
    for (new_axis, &old_axis) in order.iter().enumerate() {
        inverse[old_axis] = new_axis;
    }
    grad.permute(inverse)
}

impl Tensor {
    /// A view with two axes exchanged.
    #[track_caller]
    pub fn transpose(&self, first: impl Int, second: impl Int) -> Tensor {
        let (first, second) = (
            self.axis("transpose", first),
            self.axis("transpose", second),
        );
        let mut order: Vec<usize> = (0..self.dims()).collect();
        if first != second {
            order.swap(first, second);
        }
        self.permute(order)
    }

    /// The same elements in the same row-major order under another shape: a view where strides
    /// allow it, and otherwise a copy. One size may be -1, to have it worked out.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::ones([2, 3, 4]).reshape([-1, 4]).shape(), [6, 4]);
    /// ```
    #[track_caller]
    pub fn reshape(&self, shape: impl Ints) -> Tensor {
        let _name = profile::operation("reshape");
        self.reshape_to(shape.to_isizes().collect())
    }

    #[track_caller]
    fn reshape_to(&self, asked: Signed) -> Tensor {
        let before = self.shape().to_vec();
        let mut sizes = asked.clone();
        if let Some(open) = sizes.iter().position(|&size| size == -1) {
            sizes[open] = 1;
            let known = sizes.iter().try_fold(1_usize, |product, &size| {
                product.checked_mul(usize::try_from(size).ok().filter(|&size| size > 0)?)
            });
            match known {
                Some(known) if self.size().is_multiple_of(known) => {
                    sizes[open] = (self.size() / known) as _
                }
                _ => panic!("cannot reshape {before:?} to {asked:?}: no one size fits for -1"),
            }
        }
        let shape = to_shape("reshape to", &sizes[..]);
        let layout = self.array.layout().view(&shape);
        match or_panic(layout, format_args!("reshape {before:?}")) {
            Some(layout) => Operation::new("reshape", self.viewed(layout))
                .rule(self, move |grad| grad.reshape(&before))
                .finish(),
            None => self.contiguous().reshape_to(sizes),
        }
    }

    /// This tensor with `axis` and all after it joined into one, as by [`reshape`](Self::reshape).
    #[track_caller]
    pub fn flatten(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("flatten");
        let (kept, joined) = self.shape().split_at(self.axis("flatten", axis));
        self.reshape([kept, &[joined.iter().product()]].concat())
    }

    /// A view broadcast to `shape`. A size of -1 leaves an axis as it is.
    #[track_caller]
    pub fn expand(&self, shape: impl Ints) -> Tensor {
        self.expand_to(shape.to_isizes().collect())
    }

    #[track_caller]
    fn expand_to(&self, mut sizes: Signed) -> Tensor {
        for (size, &own) in sizes.iter_mut().rev().zip(self.shape().iter().rev()) {
            if *size == -1 {
                *size = own as isize;
            }
        }
        let shape = to_shape("expand to", &sizes[..]);
        let layout = self.array.layout().expand(&shape);
        let layout = or_panic(layout, format_args!("expand a tensor"));
        // The backward pass undoes broadcasting itself, which leaves this rule nothing to do.
        Operation::new("expand", self.viewed(layout))
            .rule(self, Tensor::clone)
            .finish()
    }

    /// A view without `axis` if its size is 1, and otherwise this tensor as it is.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Int) -> Tensor {
        let (axis, mut shape) = (self.axis("squeeze", axis), self.shape().to_vec());
        if shape.get(axis) == Some(&1) {
            shape.remove(axis);
        }
        self.reshape(shape)
    }

    /// A view with a new axis of size 1, which is `axis` of the result.
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Int) -> Tensor {
        let (axis, mut shape) = (axis.to_isize(), self.shape().to_vec());
        let Some(place) = wrap(axis, shape.len() + 1) else {
            panic!("cannot unsqueeze {shape:?}: the result would have no axis {axis}");
        };
        shape.insert(place, 1);
        self.reshape(shape)
    }

    /// A view of `start..end` along `axis`, taking every `step`-th element.
    ///
    /// As in Python, a negative bound counts from the end, and one outside the axis is moved to its
    /// nearer end.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::arange(0..8).slice(0, 1, -1, 2).to_vec::<i64>(), [1, 3, 5]);
    /// ```
    #[track_caller]
    pub fn slice(&self, axis: impl Int, start: impl Int, end: impl Int, step: usize) -> Tensor {
        let axis = self.axis("slice", axis);
        let length = self.length(axis);
        let [start, end] = [start.to_isize(), end.to_isize()].map(|bound| match bound {
            ..0 => length.saturating_add_signed(bound),
            _ => length.min(bound as usize),
        });
        self.slice_between(axis, start, end.max(start), step)
    }

    /// A view of `length` elements from `start` along `axis`. They must all exist.
    #[track_caller]
    pub fn narrow(&self, axis: impl Int, start: usize, length: usize) -> Tensor {
        let _name = profile::operation("narrow");
        self.slice_between(
            self.axis("slice", axis),
            start,
            start.saturating_add(length),
            1,
        )
    }

    /// A view of one position along `axis`, without that axis.
    #[track_caller]
    pub fn select(&self, axis: impl Int, position: impl Int) -> Tensor {
        let _name = profile::operation("select");
        let (axis, position) = (self.axis("select from", axis), position.to_isize());
        let Some(start) = wrap(position, self.length(axis)) else {
            panic!(
                "cannot select from {:?}: axis {axis} has no position {position}",
                self.shape()
            );
        };
        self.narrow(axis, start, 1).squeeze(axis)
    }

    #[track_caller]
    pub(in crate::tensor) fn slice_between(
        &self,
        axis: usize,
        start: usize,
        end: usize,
        step: usize,
    ) -> Tensor {
        let layout = self.array.layout().slice(axis, start..end, step);
        let layout = or_panic(layout, format_args!("slice {:?}", self.shape()));
        let length = self.length(axis);
        Operation::new("slice", self.viewed(layout))
            .rule(self, move |grad| {
                Tensor::place(&[(grad, start)], axis, step, length)
            })
            .finish()
    }

    fn viewed(&self, layout: Layout) -> Tensor {
        self.sibling(self.array.viewed(layout))
    }

    /// This tensor, or for rank 0 a view of it with one axis, along which a kernel can work.
    pub(in crate::tensor) fn with_an_axis(&self) -> Tensor {
        if self.dims() == 0 {
            self.reshape([1])
        } else {
            self.clone()
        }
    }
}
