//! An array's shape, cut into blocks.

use serde::{Deserialize, Serialize};

use super::GridError;
use super::blocks::clipped;
use super::error::require;
use crate::store::chunks::{indices_in, whole};
use crate::tensor_ops::DType;

/// The version of the serialised form.
const FORMAT: u32 = 1;

/// How an array is cut into blocks. It holds no elements, so it may describe an array of any size.
///
/// The blocks form a grid, and a block's index in that grid is called an *entry*. The idea and the
/// terms are from NumS.
///
/// ```
/// # use matchstick::{grid::ArrayGrid, tensor_ops::DType};
/// let grid = ArrayGrid::new([5, 7], [2, 100], DType::F32)?;
/// assert_eq!(grid.block_shape(), [2, 7]);
/// assert!(grid.entries().eq([[0, 0], [1, 0], [2, 0]]));
/// assert_eq!(grid.slices(&[2, 0]), [4..5, 0..7]);
/// # Ok::<(), matchstick::grid::GridError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "GridRecord", try_from = "GridRecord")]
pub struct ArrayGrid {
    pub(super) shape: Vec<usize>,
    pub(super) block_shape: Vec<usize>,
    pub(super) dtype: DType,
}

impl ArrayGrid {
    /// An array of `shape` in blocks of `block_shape`, which is clipped to it.
    ///
    /// # Errors
    ///
    /// If the two have different numbers of axes, a block's side is 0 where the array's is not, or
    /// the array's bytes are too many to count in a `usize`.
    pub fn new(
        shape: impl AsRef<[usize]>,
        block_shape: impl AsRef<[usize]>,
        dtype: DType,
    ) -> Result<Self, GridError> {
        let (shape, block_shape) = (shape.as_ref(), block_shape.as_ref());
        let refusal = format_args!("cannot cut {shape:?} into blocks of {block_shape:?}");
        require!(
            shape.len() == block_shape.len(),
            "{refusal}: they have different numbers of axes"
        );
        let mut bytes = Some(dtype.bytes());
        for (axis, (&length, &side)) in shape.iter().zip(block_shape).enumerate() {
            require!(
                side > 0 || length == 0,
                "{refusal}: the blocks are empty on axis {axis}"
            );
            bytes = bytes.and_then(|bytes| bytes.checked_mul(length.max(1)));
        }
        require!(bytes.is_some(), "{refusal}: it has too many bytes to count");
        Ok(Self {
            shape: shape.to_vec(),
            block_shape: clipped(shape, block_shape),
            dtype,
        })
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The shape of a block that is not ragged.
    pub fn block_shape(&self) -> &[usize] {
        &self.block_shape
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Every entry, in row-major order. An empty array has none, and one with no axes has one.
    pub fn entries(&self) -> impl Iterator<Item = Vec<usize>> + use<> {
        indices_in(&whole(&self.grid_shape()))
    }

    /// The same blocks, of another type.
    pub(super) fn with_dtype(&self, dtype: DType) -> Result<Self, GridError> {
        Self::new(&self.shape, &self.block_shape, dtype)
    }

    /// Panics unless `entry` is one of the grid's.
    #[track_caller]
    pub(super) fn check(&self, entry: &[usize]) {
        if let Err(error) = check_entry(entry, &self.grid_shape()) {
            panic!("{error}");
        }
    }
}

pub(super) fn check_entry(entry: &[usize], grid_shape: &[usize]) -> Result<(), GridError> {
    require!(
        entry.len() == grid_shape.len() && entry.iter().zip(grid_shape).all(|(i, n)| i < n),
        "there is no entry {entry:?} in a grid of {grid_shape:?} blocks"
    );
    Ok(())
}

#[derive(Serialize, Deserialize)]
struct GridRecord {
    format: u32,
    shape: Vec<usize>,
    block_shape: Vec<usize>,
    dtype: DType,
}

impl From<ArrayGrid> for GridRecord {
    fn from(grid: ArrayGrid) -> Self {
        Self {
            format: FORMAT,
            shape: grid.shape,
            block_shape: grid.block_shape,
            dtype: grid.dtype,
        }
    }
}

impl TryFrom<GridRecord> for ArrayGrid {
    type Error = GridError;

    fn try_from(stored: GridRecord) -> Result<Self, GridError> {
        require!(
            stored.format == FORMAT,
            "this grid is of format {}, and this version of matchstick reads format {FORMAT}",
            stored.format
        );
        Self::new(stored.shape, stored.block_shape, stored.dtype)
    }
}
