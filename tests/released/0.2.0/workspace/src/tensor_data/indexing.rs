//! From indices to places in storage, and the first view.

use super::{IndexingError, TensorData, check_permutation};

/// Where the element at `index` lives in storage, counted from the array's first element.
///
/// Each step along an axis skips that axis's stride. Strides may come in any order and may be 0.
/// The two slices are equally long; with no axes at all, the position is 0.
///
/// ```
/// # use matchstick::tensor_data::index_to_position;
/// assert_eq!(index_to_position(&[1, 2], &[5, 1]), 7);
/// ```
pub fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    index.iter().zip(strides).map(step_of).sum()
}

/// Writes into `index` the index that comes `ordinal` places after the first, in row-major order.
///
/// Row-major order counts like an odometer, the last axis fastest; strides play no part. `ordinal`
/// is less than the number of elements in `shape`. `index` is as long as `shape`, and may hold
/// anything beforehand.
///
/// ```
/// # use matchstick::tensor_data::to_index;
/// let mut index = [0, 0];
/// to_index(5, &[2, 4], &mut index);
/// assert_eq!(index, [1, 1]);
/// ```
pub fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {
    let mut rest = ordinal;
    for axis in (0..shape.len()).rev() {
        index[axis] = rest % shape[axis];
        rest /= shape[axis];
    }
}

impl<T: Copy> TensorData<T> {
    /// A view with the axes reordered: axis `i` of the result is axis `order[i]` of this array.
    ///
    /// Nothing is copied. The result shares this array's storage, and starts at the same offset,
    /// which you must pass to [`restride`](Self::restride).
    ///
    /// # Errors
    ///
    /// That of [`check_permutation`], if `order` does not name each axis once.
    ///
    /// ```
    /// # use matchstick::tensor_data::TensorData;
    /// let data = TensorData::new(vec![0.0; 24], [2, 3, 4])?;
    /// assert_eq!(data.permute(&[2, 0, 1])?.shape(), [4, 2, 3]);
    /// # Ok::<(), matchstick::tensor_data::IndexingError>(())
    /// ```
    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.dims())?;
        let reorder = |old: &[usize]| order.iter().map(|&axis| old[axis]).collect::<Vec<_>>();
        let (shape, strides) = (reorder(self.shape()), reorder(self.strides()));
        self.restride(&shape, &strides, self.offset())
    }
}

fn step_of((place, stride): (&usize, &usize)) -> usize {
    place * stride
}
