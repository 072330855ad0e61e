//! Indexing several axes at once, as Python's square brackets do.

use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull};
use std::ops::{RangeInclusive, RangeTo, RangeToInclusive};

use crate::profile;
use crate::tensor::{Int, Tensor};

impl Tensor {
    /// A view, picked by a position or a range for each of the first axes: `x.i((1, 2..5))` is
    /// Python's `x[1, 2:5]`.
    ///
    /// A position removes its axis, as in [`select`](Self::select), and a range is a
    /// [`slice`](Self::slice). Negative numbers count from the end.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::arange(0..12).reshape([2, 6]);
    /// assert_eq!(x.i((1, 2..5)).to_vec::<i64>(), [8, 9, 10]);
    /// assert_eq!(x.i((.., -1)).to_vec::<i64>(), [5, 11]);
    /// ```
    #[track_caller]
    pub fn i<S: Subscripts>(&self, subscripts: S) -> Tensor {
        let _name = profile::operation("i");
        let (shape, count) = (self.shape(), S::COUNT);
        assert!(
            count <= shape.len(),
            "cannot index {count} axes of {shape:?}: it has too few"
        );
        subscripts.view(self)
    }
}

/// What [`Tensor::i`] takes for one axis: a position, or a range such as `2..5`, `..=3` or `..`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a position or a range",
    note = "to index by a tensor, use `index_select`, `gather` or `masked_select`"
)]
pub trait Subscript {
    /// The part of `x` that this picks on `axis`.
    fn view_along(self, x: &Tensor, axis: usize) -> Tensor;
}

#[diagnostic::do_not_recommend]
impl<T: Int> Subscript for T {
    #[track_caller]
    fn view_along(self, x: &Tensor, axis: usize) -> Tensor {
        x.select(axis, self)
    }
}

impl Subscript for RangeFull {
    fn view_along(self, x: &Tensor, _axis: usize) -> Tensor {
        x.clone()
    }
}

macro_rules! ranges {
    ($($range:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Int> Subscript for $range<T> {
            fn view_along(self, x: &Tensor, axis: usize) -> Tensor {
                let [start, end] = [self.start_bound(), self.end_bound()];
                sliced(x, axis, [start, end].map(|bound| bound.map(|n| n.to_isize())))
            }
        }
    )*};
}

ranges!(Range, RangeFrom, RangeTo, RangeInclusive, RangeToInclusive);

fn sliced(x: &Tensor, axis: usize, [start, end]: [Bound<isize>; 2]) -> Tensor {
    let start = match start {
        Bound::Included(start) => start,
        _ => 0,
    };
    let end = match end {
        Bound::Unbounded | Bound::Included(-1) => isize::MAX,
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(end) => end,
    };
    x.slice(axis, start, end, 1)
}

/// What [`Tensor::i`] takes: one [`Subscript`], or a tuple of up to six.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a position, a range or a tuple of those",
    note = "to index by a tensor, use `index_select`, `gather` or `masked_select`"
)]
pub trait Subscripts {
    /// How many axes they are for.
    const COUNT: usize;
    /// The part of `x` that they pick.
    fn view(self, x: &Tensor) -> Tensor;
}

#[diagnostic::do_not_recommend]
impl<S: Subscript> Subscripts for S {
    const COUNT: usize = 1;

    #[track_caller]
    fn view(self, x: &Tensor) -> Tensor {
        self.view_along(x, 0)
    }
}

// The last axis goes first, so that one which vanishes does not renumber those to come.
macro_rules! tuple {
    ($($type:ident)*; $($axis:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($type: Subscript),*> Subscripts for ($($type,)*) {
            const COUNT: usize = [$($axis),*].len();

            #[track_caller]
            fn view(self, x: &Tensor) -> Tensor {
                let mut x = x.clone();
                $(x = self.$axis.view_along(&x, $axis);)*
                x
            }
        }
    };
}

tuple!(A; 0);
tuple!(A B; 1 0);
tuple!(A B C; 2 1 0);
tuple!(A B C D; 3 2 1 0);
tuple!(A B C D E; 4 3 2 1 0);
tuple!(A B C D E F; 5 4 3 2 1 0);
