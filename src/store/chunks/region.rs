//! Regions: boxes within an array, each given as a range for every axis.

use std::ops::Range;

use crate::tensor_data::{Dims, index_to_position, merge_axes, strides_from_shape};

/// The elements that a slice shares with one chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// The chunk's index among the chunks.
    pub chunk: Vec<usize>,
    /// Where the elements are, counted from the chunk's first corner.
    pub in_chunk: Vec<Range<usize>>,
    /// Where the same elements are, counted from the slice's first corner.
    pub in_slice: Vec<Range<usize>>,
}

/// The region that is all of `shape`.
pub fn whole(shape: &[usize]) -> Vec<Range<usize>> {
    shape.iter().map(|&length| 0..length).collect()
}

/// The length of each side of `region`.
pub fn shape_of(region: &[Range<usize>]) -> Vec<usize> {
    region.iter().map(Range::len).collect()
}

/// Whether `region` has a range for each axis of `shape`, within it.
pub(crate) fn lies_within(region: &[Range<usize>], shape: &[usize]) -> bool {
    let fits =
        |(range, &length): (&Range<usize>, _)| range.start <= range.end && range.end <= length;
    region.len() == shape.len() && region.iter().zip(shape).all(fits)
}

/// Every index in `region`, in row-major order. A region with no axes has one, which is empty.
///
/// ```
/// # use matchstick::store::chunks::indices_in;
/// assert!(indices_in(&[4..6, 1..3]).eq([[4, 1], [4, 2], [5, 1], [5, 2]]));
/// ```
pub fn indices_in(region: &[Range<usize>]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let region = region.to_vec();
    let first = region
        .iter()
        .map(|range| (!range.is_empty()).then_some(range.start))
        .collect();
    std::iter::successors(first, move |index: &Vec<usize>| {
        let mut next = index.clone();
        advance(&mut next, &region).then_some(next)
    })
}

/// Moves `index` on like an odometer, and says whether it is still short of the end of `region`.
fn advance(index: &mut [usize], region: &[Range<usize>]) -> bool {
    for (position, range) in index.iter_mut().zip(region).rev() {
        *position += 1;
        if *position < range.end {
            return true;
        }
        *position = range.start;
    }
    false
}

/// Calls `visit` with the position, length and stride of each row of `region`, in row-major order.
///
/// The region is not empty. Axes are merged where `strides` allow, so rows are as long as can be.
fn for_each_row(
    strides: &[usize],
    region: &[Range<usize>],
    mut visit: impl FnMut(usize, usize, usize),
) {
    let corner: Dims = region.iter().map(|range| range.start).collect();
    let first = index_to_position(&corner, strides);
    let mut axes = merge_axes(&shape_of(region), [strides]);
    let (length, [stride]) = axes.pop().unwrap_or((1, [1]));
    let (rows, row_strides): (Vec<_>, Dims) = axes
        .iter()
        .map(|&(count, [stride])| (0..count, stride))
        .unzip();
    let mut row = Dims::from_elem(0, rows.len());
    loop {
        visit(
            first + index_to_position(&row, &row_strides),
            length,
            stride,
        );
        if !advance(&mut row, &rows) {
            return;
        }
    }
}

/// Fills `values`, in row-major order, from `region` of an `array` that has `strides`.
pub(super) fn cut<T: Copy, U>(
    array: &[T],
    strides: &[usize],
    region: &[Range<usize>],
    mut values: &mut [U],
    convert: impl Fn(T) -> U,
) {
    for_each_row(strides, region, |start, length, stride| {
        let row = values
            .split_off_mut(..length)
            .expect("they fill the region");
        if stride == 1 {
            let pairs = row.iter_mut().zip(&array[start..]);
            pairs.for_each(|(value, &element)| *value = convert(element));
        } else {
            for (i, value) in row.iter_mut().enumerate() {
                *value = convert(array[start + i * stride]);
            }
        }
    });
}

/// Writes `values`, which are in row-major order, to `region` of a row-major `array` of `shape`.
pub(super) fn paste<T: Copy, U>(
    array: &mut [U],
    shape: &[usize],
    region: &[Range<usize>],
    mut values: &[T],
    convert: impl Fn(T) -> U,
) {
    let strides = strides_from_shape(shape);
    for_each_row(&strides, region, |start, length, stride| {
        let row = values.split_off(..length).expect("they fill the region");
        if stride == 1 {
            let pairs = array[start..].iter_mut().zip(row);
            pairs.for_each(|(element, &value)| *element = convert(value));
        } else {
            for (i, &value) in row.iter().enumerate() {
                array[start + i * stride] = convert(value);
            }
        }
    });
}
