//! The array type: what it holds, and reading and writing one element.

use std::sync::Arc;

use rand::RngExt;

use super::shape::row_major;
use super::{
    Dims, IndexingError, Storage, checked_size, index_to_position, merge_axes, reserve, to_index,
};
use crate::random::with_generator;

/// An array of any rank up to [`MAX_DIMS`](super::MAX_DIMS): shared storage, and a way to read it.
///
/// The element at an index lives at `offset + index_to_position(index, strides)`. Rank 0, which
/// has one element, and sizes of 0 are legal. A clone shares the storage.
///
/// ```
/// # use matchstick::tensor_data::TensorData;
/// let data = TensorData::new(vec![0, 1, 2, 3, 4, 5], [2, 3])?;
/// let last_column = data.slice(1, 2..3, 1)?;
/// assert_eq!((last_column.offset(), last_column.get(&[1, 0])?), (2, 5));
/// # Ok::<(), matchstick::tensor_data::IndexingError>(())
/// ```
#[derive(Clone)]
pub struct TensorData<T> {
    // Every constructor checks that the shape is legal, that there is a stride for each axis, and
    // that every index lands inside the storage. The call into gemm relies on it.
    storage: Arc<Storage<T>>,
    shape: Dims,
    strides: Dims,
    offset: usize,
}

impl<T: Copy> TensorData<T> {
    /// An array whose elements are `storage`, in row-major order.
    ///
    /// # Errors
    ///
    /// If the shape is not legal, or does not hold exactly that many elements.
    pub fn new(storage: Vec<T>, shape: impl AsRef<[usize]>) -> Result<Self, IndexingError> {
        Self::from_storage(storage.into(), shape.as_ref())
    }

    pub(crate) fn from_storage(
        storage: Storage<T>,
        shape: &[usize],
    ) -> Result<Self, IndexingError> {
        let elements = storage.len();
        if checked_size(shape)? != elements {
            let shape = shape.to_vec();
            return Err(IndexingError::WrongSize { shape, elements });
        }
        Ok(Self {
            storage: Arc::new(storage),
            shape: Dims::from_slice(shape),
            strides: row_major(shape),
            offset: 0,
        })
    }

    /// An array that reads `storage` with any strides, starting at `offset`.
    ///
    /// # Errors
    ///
    /// As for [`restride`](Self::restride).
    pub fn with_strides(
        storage: Vec<T>,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[usize]>,
        offset: usize,
    ) -> Result<Self, IndexingError> {
        let elements = storage.len();
        Self::new(storage, [elements])?.restride(shape.as_ref(), strides.as_ref(), offset)
    }

    /// Another way to read the same storage. Every view is made by this.
    ///
    /// `offset` counts from the start of the storage, not from this array's own offset.
    ///
    /// # Errors
    ///
    /// If the shape is not legal, there is not one stride for each axis, or some index would land
    /// outside the storage. An array with no elements may have any strides and offset.
    pub fn restride(
        &self,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Result<Self, IndexingError> {
        let size = checked_size(shape)?;
        if shape.len() != strides.len() {
            let (shape, strides) = (shape.to_vec(), strides.to_vec());
            return Err(IndexingError::WrongStrides { shape, strides });
        }
        let last = (shape.iter().zip(strides)).fold(offset, |position, (size, &stride)| {
            position.saturating_add(size.saturating_sub(1).saturating_mul(stride))
        });
        if size > 0 && last >= self.storage.len() {
            return Err(IndexingError::PastStorage {
                shape: shape.to_vec(),
                strides: strides.to_vec(),
                offset,
                elements: self.storage.len(),
            });
        }
        Ok(Self {
            storage: Arc::clone(&self.storage),
            shape: Dims::from_slice(shape),
            strides: Dims::from_slice(strides),
            offset,
        })
    }

    /// The whole flat list, including any elements that this view skips.
    pub fn storage(&self) -> &[T] {
        &self.storage
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How far in storage one step along each axis goes.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// Where in storage the first element is.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of elements: the product of the shape.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The number of axes, also called the rank.
    pub fn dims(&self) -> usize {
        self.shape.len()
    }

    /// Whether the two arrays are views of the very same storage.
    pub fn shares_storage(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// Whether the elements, in row-major order, lie side by side in storage with no gaps.
    ///
    /// The stride of an axis of size 1 does not matter, and an empty array is contiguous.
    pub fn is_contiguous(&self) -> bool {
        let mut inside = 1;
        let dense = (self.shape.iter().zip(&self.strides).rev()).all(|(&size, &stride)| {
            let fits = size == 1 || stride == inside;
            inside *= size;
            fits
        });
        dense || self.size() == 0
    }

    /// The elements in row-major order, if the array [is contiguous](Self::is_contiguous).
    pub fn as_slice(&self) -> Option<&[T]> {
        match self.size() {
            0 => Some(&[]),
            size => (self.is_contiguous()).then(|| &self.storage[self.offset..][..size]),
        }
    }

    /// Where in storage the element at `index` is, the offset included.
    ///
    /// # Errors
    ///
    /// If `index` is not inside the shape.
    pub fn index(&self, index: &[usize]) -> Result<usize, IndexingError> {
        if index.len() != self.dims() || index.iter().zip(&self.shape).any(|(i, size)| i >= size) {
            let (index, shape) = (index.to_vec(), self.shape.to_vec());
            return Err(IndexingError::OutOfBounds { index, shape });
        }
        Ok(self.offset + index_to_position(index, &self.strides))
    }

    /// Every index, in row-major order.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = Vec<usize>> {
        (0..self.size()).map(|ordinal| {
            let mut index = vec![0; self.dims()];
            to_index(ordinal, &self.shape, &mut index);
            index
        })
    }

    /// A random index, or `None` if there are no elements.
    pub fn sample(&self) -> Option<Vec<usize>> {
        let draw = |&size: &usize| with_generator(|generator| generator.random_range(0..size));
        (self.size() > 0).then(|| self.shape.iter().map(draw).collect())
    }

    /// The element at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is not inside the shape.
    pub fn get(&self, index: &[usize]) -> Result<T, IndexingError> {
        Ok(self.storage[self.index(index)?])
    }

    /// Changes the element at `index`, and no other, in this array or any view.
    ///
    /// So the array first becomes a contiguous copy if it shares its storage, or if several of its
    /// indices may share a position, as they do in a broadcast.
    ///
    /// # Errors
    ///
    /// If `index` is not inside the shape, or there is not enough memory for the copy.
    pub fn set(&mut self, index: &[usize], value: T) -> Result<(), IndexingError> {
        self.index(index)?;
        if Arc::strong_count(&self.storage) > 1 || self.may_overlap() {
            *self = Self::new(self.try_to_vec()?, &self.shape)?;
        }
        let position = self.index(index)?;
        Arc::get_mut(&mut self.storage).expect("it is not shared")[position] = value;
        Ok(())
    }

    /// The whole flat list, unless changing one element could change another, here or in a view.
    #[cfg(feature = "hdf5")]
    pub(crate) fn storage_mut(&mut self) -> Option<&mut [T]> {
        if self.size() > 0 && self.may_overlap() {
            return None;
        }
        Arc::get_mut(&mut self.storage).map(|storage| &mut **storage)
    }

    /// False if each stride steps over all that the smaller strides reach.
    fn may_overlap(&self) -> bool {
        let mut axes = merge_axes(&self.shape, [&self.strides]);
        axes.sort_by_key(|&(_, [stride])| stride);
        let mut reach = 0;
        axes.iter().any(|&(size, [stride])| {
            let overlaps = stride <= reach;
            reach += (size - 1) * stride;
            overlaps
        })
    }

    /// A copy of the elements in row-major order.
    ///
    /// # Panics
    ///
    /// If there is not enough memory for it.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        match self.try_to_vec() {
            Ok(elements) => elements,
            Err(error) => panic!("cannot copy the elements: {error}"),
        }
    }

    pub(crate) fn try_to_vec(&self) -> Result<Vec<T>, IndexingError> {
        let mut copy = reserve(&self.shape)?;
        match self.as_slice() {
            Some(elements) => copy.extend_from_slice(elements),
            None => copy.extend(self.elements()),
        }
        Ok(copy)
    }

    fn elements(&self) -> impl Iterator<Item = T> {
        let mut index = vec![0; self.dims()];
        (0..self.size()).map(move |ordinal| {
            to_index(ordinal, &self.shape, &mut index);
            self.storage[self.offset + index_to_position(&index, &self.strides)]
        })
    }
}

/// Arrays are equal if their shapes and elements are, however they are stored.
impl<T: Copy + PartialEq> PartialEq for TensorData<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.elements().eq(other.elements())
    }
}
