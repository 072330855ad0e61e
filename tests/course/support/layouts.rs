//! Arrays in awkward layouts, and what ndarray makes of them.

use std::fmt;
use std::ops::RangeInclusive;

use matchstick::tensor_data::{TensorData, strides_from_shape};
use ndarray::{ArrayD, ArrayView, IxDyn, ShapeBuilder};
use proptest::collection::vec;
use proptest::prelude::*;

/// A way to read a storage.
#[derive(Clone)]
pub struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    pub offset: usize,
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            shape,
            strides,
            offset,
        } = self;
        write!(f, "(shape {shape:?}, strides {strides:?}, offset {offset})")
    }
}

/// Shapes with a number of axes in `dims`, each of a size in `sizes`.
pub fn shapes(
    dims: RangeInclusive<usize>,
    sizes: RangeInclusive<usize>,
) -> BoxedStrategy<Vec<usize>> {
    vec(sizes, dims).boxed()
}

/// Layouts that are dense, permuted, gapped, broadcast or offset. They shrink toward dense ones.
pub fn layouts(dims: RangeInclusive<usize>, sizes: RangeInclusive<usize>) -> BoxedStrategy<Layout> {
    (shapes(dims, sizes), twists())
        .prop_map(|(shape, twist)| twist.apply(&shape))
        .boxed()
}

/// Layouts whose strides follow no pattern, so that many indices may share a position.
pub fn tangled_layouts(
    dims: RangeInclusive<usize>,
    sizes: RangeInclusive<usize>,
) -> BoxedStrategy<Layout> {
    let axes = vec((sizes, 0..10_usize), dims);
    (axes, 0..4_usize)
        .prop_map(|(axes, offset)| {
            let (shape, strides) = axes.into_iter().unzip();
            Layout {
                shape,
                strides,
                offset,
            }
        })
        .boxed()
}

/// Two shapes that broadcast together. One lacks up to `most_missing` of the result's first axes.
pub fn shape_pairs(
    dims: RangeInclusive<usize>,
    sizes: RangeInclusive<usize>,
    most_missing: usize,
) -> BoxedStrategy<(Vec<usize>, Vec<usize>)> {
    let axis = (sizes, 0..3).prop_map(|(size, squashed)| match squashed {
        0 => (size, size),
        1 => (size, 1),
        _ => (1, size),
    });
    (vec(axis, dims), 0..=most_missing, any::<bool>())
        .prop_map(|(axes, missing, from_left)| {
            let (mut left, mut right): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
            let shortened = if from_left { &mut left } else { &mut right };
            shortened.drain(..missing.min(shortened.len()));
            (left, right)
        })
        .boxed()
}

/// The shape of the sum that ndarray makes of arrays of these shapes.
pub fn shape_of_sum(left: &[usize], right: &[usize]) -> Vec<usize> {
    let sum = &ArrayD::<u8>::zeros(left) + &ArrayD::<u8>::zeros(right);
    sum.shape().to_vec()
}

/// A way to lay out any shape of up to six axes, for tests that choose the shapes themselves.
#[derive(Clone, Debug)]
pub struct Twist {
    /// For each axis, how early it comes in storage, and how far apart its elements are.
    axes: Vec<(usize, usize)>,
    offset: usize,
}

/// See [`Twist`].
pub fn twists() -> BoxedStrategy<Twist> {
    let spacing = proptest::sample::select(&[1, 1, 1, 1, 2, 3, 0][..]);
    (vec((0..3_usize, spacing), 6), 0..4_usize)
        .prop_map(|(axes, offset)| Twist { axes, offset })
        .boxed()
}

impl Twist {
    pub fn apply(&self, shape: &[usize]) -> Layout {
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        order.sort_by_key(|&axis| self.axes[axis].0);
        let (mut strides, mut span) = (vec![0; shape.len()], 1);
        for axis in order {
            strides[axis] = span * self.axes[axis].1;
            span = span.max(strides[axis] * shape[axis]);
        }
        Layout {
            shape: shape.to_vec(),
            strides,
            offset: self.offset,
        }
    }
}

impl Layout {
    /// The layout of a new array: row-major, with no gaps and no offset.
    pub fn dense(shape: &[usize]) -> Self {
        Self {
            shape: shape.to_vec(),
            strides: strides_from_shape(shape),
            offset: 0,
        }
    }

    /// An array in this layout whose storage holds `value(0)`, `value(1)` and so on.
    pub fn filled<T: Copy>(&self, value: impl Fn(usize) -> T) -> TensorData<T> {
        let reach: usize = (0..self.shape.len())
            .map(|a| self.shape[a] * self.strides[a])
            .sum();
        let storage = (0..=self.offset + reach).map(value).collect();
        TensorData::with_strides(storage, &self.shape, &self.strides, self.offset)
            .expect("the storage is long enough")
    }

    /// An array in this layout in which each element is its own position in storage.
    pub fn positions(&self) -> TensorData<usize> {
        self.filled(|position| position)
    }
}

/// The elements of `data` as ndarray reads them, which needs none of the course's functions.
pub fn read<T: Copy>(data: &TensorData<T>) -> ArrayD<T> {
    if data.size() == 0 {
        return ArrayD::from_shape_vec(data.shape(), Vec::new()).expect("there are no elements");
    }
    let layout = IxDyn(data.shape()).strides(IxDyn(data.strides()));
    let view = ArrayView::from_shape(layout, &data.storage()[data.offset()..]);
    view.expect("the layout is inside its storage")
        .as_standard_layout()
        .into_owned()
}

/// The elements of an ndarray array, in row-major order.
pub fn elements<T: Copy>(array: &ArrayD<T>) -> Vec<T> {
    array.iter().copied().collect()
}
