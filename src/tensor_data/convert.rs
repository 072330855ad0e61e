//! Conversion to and from ndarray.

use ndarray::{ArrayD, ArrayRef, Dimension};

use super::{IndexingError, TensorData};

impl<T: Copy> TensorData<T> {
    /// A contiguous copy of an ndarray array or view in any layout, negative strides included.
    ///
    /// # Errors
    ///
    /// If it has more than [`MAX_DIMS`](super::MAX_DIMS) axes, or there is not enough memory.
    ///
    /// ```
    /// # use matchstick::tensor_data::TensorData;
    /// let array = ndarray::array![[1, 2], [3, 4]];
    /// let upside_down = array.slice(ndarray::s![..;-1, ..]);
    /// assert_eq!(TensorData::from_ndarray(&upside_down)?.to_vec(), [3, 4, 1, 2]);
    /// # Ok::<(), matchstick::tensor_data::IndexingError>(())
    /// ```
    pub fn from_ndarray<D: Dimension>(array: &ArrayRef<T, D>) -> Result<Self, IndexingError> {
        let mut elements = super::reserve(array.shape())?;
        elements.extend(array.iter().copied());
        Self::new(elements, array.shape())
    }

    /// A copy as an ndarray array in standard layout.
    #[track_caller]
    pub fn to_ndarray(&self) -> ArrayD<T> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()).expect("the shape was checked")
    }
}
