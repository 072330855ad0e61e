//! Facts about shapes and strides that need no storage.

use smallvec::{SmallVec, smallvec};

use super::IndexingError;

/// The most axes that a shape may have.
pub const MAX_DIMS: usize = 32;

/// One number for each axis. The usual ranks need no allocation.
pub(crate) type Dims = SmallVec<[usize; 4]>;

/// The strides of a dense *row-major* array, in which the last axis varies fastest.
///
/// # Panics
///
/// If the shape has too many axes or elements to be an array's.
///
/// ```
/// # use matchstick::tensor_data::strides_from_shape;
/// assert_eq!(strides_from_shape(&[2, 3, 4]), [12, 4, 1]);
/// ```
#[track_caller]
pub fn strides_from_shape(shape: &[usize]) -> Vec<usize> {
    if let Err(error) = checked_size(shape) {
        panic!("cannot work out strides: {error}");
    }
    row_major(shape).into_vec()
}

pub(super) fn row_major(shape: &[usize]) -> Dims {
    let mut strides: Dims = smallvec![1; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis].max(1);
    }
    strides
}

/// Checks that `order` names each of the axes `0..dims` once.
///
/// # Errors
///
/// [`IndexingError::NotAPermutation`], if it does not.
pub fn check_permutation(order: &[usize], dims: usize) -> Result<(), IndexingError> {
    if order.len() == dims && (0..dims).all(|axis| order.contains(&axis)) {
        return Ok(());
    }
    let order = order.to_vec();
    Err(IndexingError::NotAPermutation { order, dims })
}

/// The number of elements in `shape`, if it is a legal shape.
pub(crate) fn checked_size(shape: &[usize]) -> Result<usize, IndexingError> {
    if shape.len() > MAX_DIMS {
        return Err(IndexingError::TooManyDims { dims: shape.len() });
    }
    // A size of 0 must not hide an overflow, since strides are products of the other sizes.
    let mut sizes = shape.iter().map(|&size| size.max(1));
    match sizes.try_fold(1_usize, usize::checked_mul) {
        Some(bound) if bound < isize::MAX as usize => Ok(shape.iter().product()),
        _ => Err(IndexingError::TooLarge {
            shape: shape.to_vec(),
        }),
    }
}

/// An empty list with room for the elements of `shape`.
///
/// A broadcast view can be far larger than memory, and a plain allocation that fails ends the whole
/// process.
pub(crate) fn reserve<T>(shape: &[usize]) -> Result<Vec<T>, IndexingError> {
    let mut elements = Vec::new();
    match elements.try_reserve_exact(checked_size(shape)?) {
        Ok(()) => Ok(elements),
        Err(_) => Err(IndexingError::OutOfMemory {
            shape: shape.to_vec(),
        }),
    }
}

/// Whether the system would allocate the elements of `shape`. It is asked only about a vast one.
pub(crate) fn try_room<T>(shape: &[usize]) -> Result<(), IndexingError> {
    let size = shape.iter().copied().fold(1, usize::saturating_mul);
    if size <= 1 << 26 {
        return Ok(());
    }
    // Without `black_box`, the compiler would drop an allocation that nothing uses.
    std::hint::black_box(reserve::<T>(shape)).map(drop)
}

/// The fewest axes that visit the same positions in the same order, for `N` arrays of one shape.
///
/// Each comes as a size and `N` strides. Axes of size 1 vanish, and two neighbours become one when,
/// in every array, a step of the outer is a full run of the inner. The shape must not be empty.
pub(crate) fn merge_axes<const N: usize>(
    shape: &[usize],
    strides: [&[usize]; N],
) -> SmallVec<[(usize, [usize; N]); 4]> {
    let mut merged: SmallVec<[(usize, [usize; N]); 4]> = SmallVec::new();
    for (axis, &size) in shape.iter().enumerate().filter(|&(_, &size)| size != 1) {
        let inner = strides.map(|strides| strides[axis]);
        match merged.last_mut() {
            Some((outer_size, outer)) if *outer == inner.map(|stride| stride * size) => {
                (*outer_size, *outer) = (*outer_size * size, inner);
            }
            _ => merged.push((size, inner)),
        }
    }
    merged
}
