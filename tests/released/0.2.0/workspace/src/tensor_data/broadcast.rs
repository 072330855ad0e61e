//! Broadcasting: how arrays of different shapes take part in one operation.

use super::IndexingError;

/// The shape to which both `left` and `right` stretch.
///
/// Line the shapes up at their last axes, and treat an axis that one lacks as size 1. On each axis
/// the sizes must be equal, or one must be 1, and then the other is taken, even if it is 0.
///
/// # Errors
///
/// [`IndexingError::CannotBroadcast`] with the two shapes as they were given, if on some axis the
/// sizes differ and neither is 1.
///
/// ```
/// # use matchstick::tensor_data::shape_broadcast;
/// assert_eq!(shape_broadcast(&[5, 1, 3], &[4, 1]), Ok(vec![5, 4, 3]));
/// assert!(shape_broadcast(&[2, 3], &[2]).is_err());
/// ```
pub fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    // Half done.
    Ok(Vec::new())
}

/// Writes into `index` the element of an array of `shape` that appears at `big_index` once the
/// array has been stretched.
///
/// `big_index` is inside some shape to which `shape` broadcasts, so it has at least as many axes.
/// `index` is as long as `shape`, and may hold anything beforehand.
///
/// ```
/// # use matchstick::tensor_data::broadcast_index;
/// let mut index = [0, 0];
/// broadcast_index(&[4, 3, 2], &[4, 1], &mut index);
/// assert_eq!(index, [3, 0]);
/// ```
pub fn broadcast_index(big_index: &[usize], shape: &[usize], index: &mut [usize]) {
    todo!("task 2.2: read book/src/module2/task2_2.md")
}
