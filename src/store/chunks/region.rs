//! Regions: boxes within an array, each given as a range for every axis.

use std::ops::Range;

use super::formulas::map;
use crate::tensor_data::{Dims, index_to_position, strides_from_shape};
use crate::tensor_ops::Runs;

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
        let axis = (0..index.len()).rfind(|&axis| index[axis] + 1 < region[axis].end)?;
        let mut next = index[..axis].to_vec();
        next.push(index[axis] + 1);
        next.extend(region[axis + 1..].iter().map(|range| range.start));
        Some(next)
    })
}

/// The position of the first element of `region`, or 0 if it has none.
fn corner(region: &[Range<usize>], strides: &[usize]) -> usize {
    if region.iter().any(Range::is_empty) {
        return 0;
    }
    let index: Dims = region.iter().map(|range| range.start).collect();
    index_to_position(&index, strides)
}

/// The longest unbroken ranges that regions of one shape have in step, in row-major order.
///
/// Each region comes with the shape of the row-major array that it is in. An element counts as
/// `width`, so that the ranges can be of bytes.
pub(in crate::store) fn dense_runs<const N: usize>(
    width: usize,
    arrays: [(&[usize], &[Range<usize>]); N],
) -> impl Iterator<Item = [Range<usize>; N]> + use<N> {
    let strides = arrays.map(|(shape, _)| strides_from_shape(shape));
    let strides = strides.each_ref().map(Vec::as_slice);
    let corners = std::array::from_fn(|a| corner(arrays[a].1, strides[a]));
    let runs = Runs::with_steps(&shape_of(arrays[0].1), strides, corners, |steps| {
        steps == [1; N]
    });
    let length = runs.length;
    runs.map(move |starts| starts.map(|start| start * width..(start + length) * width))
}

/// Fills `values`, in row-major order, from `region` of an `array` that has `strides`.
pub(super) fn cut<T: Copy, U>(
    array: &[T],
    strides: &[usize],
    region: &[Range<usize>],
    values: &mut [U],
    convert: impl Fn(T) -> U,
) {
    let runs = Runs::new(&shape_of(region), [strides], [corner(region, strides)]);
    let [step] = runs.steps;
    for (row, [start]) in values.chunks_mut(runs.length).zip(runs) {
        if step == 1 {
            map(row, &array[start..], &convert);
        } else {
            for (i, value) in row.iter_mut().enumerate() {
                *value = convert(array[start + i * step]);
            }
        }
    }
}

/// Writes `values`, which are in row-major order, to `region` of a row-major `array` of `shape`.
pub(super) fn paste<T: Copy, U>(
    array: &mut [U],
    shape: &[usize],
    region: &[Range<usize>],
    values: &[T],
    convert: impl Fn(T) -> U,
) {
    let strides = strides_from_shape(shape);
    let runs = Runs::new(&shape_of(region), [&strides], [corner(region, &strides)]);
    let [step] = runs.steps;
    for (row, [start]) in values.chunks(runs.length).zip(runs) {
        if step == 1 {
            map(&mut array[start..], row, &convert);
        } else {
            for (i, &value) in row.iter().enumerate() {
                array[start + i * step] = convert(value);
            }
        }
    }
}
