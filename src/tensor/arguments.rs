//! Shapes and axes as arguments: any common integer type, alone or in a list.

use std::ops::RangeFull;

use smallvec::SmallVec;

use super::Tensor;
use crate::tensor_data::{Dims, checked_size};

/// An axis or a position: `usize`, or a signed integer that counts from the end when negative.
#[diagnostic::on_unimplemented(message = "an axis or a position is an integer, and not `{Self}`")]
pub trait Int: Copy {
    /// The same number. One too large to be any size is capped.
    fn to_isize(self) -> isize;
}

/// A shape or a list of axes: one [`Int`], an array, slice or `Vec` of them, or `()` for none.
///
/// A tuple of up to six may mix their types, as `(rows, -1)` does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape or a list of axes",
    note = "write integers, such as `3`, `[2, 3]` or `(rows, -1)`"
)]
pub trait Ints {
    /// Whether this is one number alone, and not a list that may have only one.
    #[doc(hidden)]
    const IS_LONE: bool = false;

    /// The numbers, in order.
    fn to_isizes(&self) -> impl Iterator<Item = isize>;
}

macro_rules! int {
    ($($type:ty),*) => {$(
        impl Int for $type {
            fn to_isize(self) -> isize {
                self.try_into().unwrap_or(if self > 0 { isize::MAX } else { isize::MIN })
            }
        }

        impl Ints for $type {
            const IS_LONE: bool = true;

            fn to_isizes(&self) -> impl Iterator<Item = isize> {
                std::iter::once(self.to_isize())
            }
        }
    )*};
}

int!(i32, i64, isize, usize);
int!(u32, u64);

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$first: Int, $($rest: Int),*> Ints for ($first, $($rest,)*) {
            #[allow(non_snake_case)]
            fn to_isizes(&self) -> impl Iterator<Item = isize> {
                let &($first, $($rest,)*) = self;
                [$first.to_isize(), $($rest.to_isize()),*].into_iter()
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F);

impl Ints for () {
    fn to_isizes(&self) -> impl Iterator<Item = isize> {
        std::iter::empty()
    }
}

impl<T: Int> Ints for [T] {
    fn to_isizes(&self) -> impl Iterator<Item = isize> {
        self.iter().map(|number| number.to_isize())
    }
}

impl<T: Int, const N: usize> Ints for [T; N] {
    fn to_isizes(&self) -> impl Iterator<Item = isize> {
        self[..].to_isizes()
    }
}

impl<T: Int> Ints for Vec<T> {
    fn to_isizes(&self) -> impl Iterator<Item = isize> {
        self[..].to_isizes()
    }
}

impl<T: Ints + ?Sized> Ints for &T {
    const IS_LONE: bool = T::IS_LONE;

    fn to_isizes(&self) -> impl Iterator<Item = isize> {
        T::to_isizes(self)
    }
}

/// The axes that a reduction combines: [`Ints`], which then vanish, or [`keepdim`] of them.
///
/// An empty list combines nothing, and `..` combines everything.
pub trait Axes {
    #[doc(hidden)]
    const IS_ALL: bool = false;

    /// The axes, and whether they stay with size 1.
    fn into_parts(self) -> (impl Ints, bool);
}

/// What [`keepdim`] returns.
#[derive(Clone, Copy, Debug)]
pub struct KeepDim<A>(A);

/// Asks a reduction to keep `axes` with size 1, so that its result broadcasts against its input.
///
/// ```
/// # use matchstick::prelude::*;
/// let x = Tensor::ones([2, 3]);
/// assert_eq!(x.sum(1).shape(), [2]);
/// assert_eq!(x.sum(keepdim(1)).shape(), [2, 1]);
/// ```
pub fn keepdim<A: Ints>(axes: A) -> KeepDim<A> {
    KeepDim(axes)
}

impl<A: Ints> Axes for A {
    fn into_parts(self) -> (impl Ints, bool) {
        (self, false)
    }
}

impl Axes for RangeFull {
    const IS_ALL: bool = true;

    fn into_parts(self) -> (impl Ints, bool) {
        ((), false)
    }
}

impl<A: Ints> Axes for KeepDim<A> {
    fn into_parts(self) -> (impl Ints, bool) {
        (self.0, true)
    }
}

/// A number for each of `N` axes: an array, or one `usize` that serves for all.
pub trait PerAxis<const N: usize> {
    /// The number for each axis.
    fn per_axis(self) -> [usize; N];
}

impl<const N: usize> PerAxis<N> for usize {
    fn per_axis(self) -> [usize; N] {
        [self; N]
    }
}

impl<const N: usize> PerAxis<N> for [usize; N] {
    fn per_axis(self) -> [usize; N] {
        self
    }
}

pub(super) type Signed = SmallVec<[isize; 4]>;

/// `sizes` as a shape, which must be legal.
#[track_caller]
pub(super) fn to_shape(action: &str, sizes: impl Ints) -> Dims {
    let sizes: Signed = sizes.to_isizes().collect();
    assert!(
        sizes.iter().all(|&size| size >= 0),
        "cannot {action} {sizes:?}: a size is negative"
    );
    let shape: Dims = sizes.iter().map(|&size| size as usize).collect();
    super::or_panic(checked_size(&shape), format_args!("{action} {sizes:?}"));
    shape
}

/// `position` among `count` places, counted from the end if it is negative.
pub(super) fn wrap(position: isize, count: usize) -> Option<usize> {
    let from_start = if position < 0 {
        count.checked_add_signed(position)?
    } else {
        position as usize
    };
    (from_start < count).then_some(from_start)
}

impl Tensor {
    /// `axis`, counted from the start. As in PyTorch, a tensor of rank 0 accepts 0 and -1.
    #[track_caller]
    pub(super) fn axis(&self, action: &str, axis: impl Int) -> usize {
        let axis = axis.to_isize();
        match wrap(axis, self.dims().max(1)) {
            Some(axis) => axis,
            None => panic!("cannot {action} {:?}: it has no axis {axis}", self.shape()),
        }
    }

    /// Each of `axes`, counted from the start. None may repeat.
    #[track_caller]
    pub(super) fn axes(&self, action: &str, axes: impl Ints) -> Vec<usize> {
        let mut found = Vec::new();
        for axis in axes.to_isizes() {
            let axis = self.axis(action, axis);
            let shape = self.shape();
            assert!(
                !found.contains(&axis),
                "cannot {action} {shape:?}: axis {axis} is named twice"
            );
            found.push(axis);
        }
        found
    }

    /// The size of an axis that [`axis`](Self::axis) returned.
    pub(super) fn length(&self, axis: usize) -> usize {
        self.shape().get(axis).copied().unwrap_or(1)
    }
}
