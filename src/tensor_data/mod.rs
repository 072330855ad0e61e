//! Arrays of any rank as index arithmetic over one flat list.
//!
//! A [`TensorData`] has a *storage*, which holds the numbers, and a [`Layout`]: a *shape*, *strides*
//! and an *offset*, which say where in the storage each index points. Changing only the layout gives
//! a *view*: a transpose, a slice or a broadcast that copies nothing.
//!
//! ```
//! use matchstick::tensor_data::TensorData;
//!
//! let data = TensorData::new(vec![0, 1, 2, 3, 4, 5], [2, 3])?;
//! let transposed = data.permute(&[1, 0])?;
//! assert_eq!(transposed.strides(), [1, 3]);
//! assert_eq!(transposed.to_vec(), [0, 3, 1, 4, 2, 5]);
//! assert!(transposed.shares_storage(&data));
//! # Ok::<(), matchstick::tensor_data::IndexingError>(())
//! ```

mod broadcast;
mod convert;
mod data;
mod display;
mod error;
mod indexing;
mod layout;
mod shape;
mod storage;
mod views;

pub use broadcast::{broadcast_index, shape_broadcast};
pub use data::TensorData;
pub use error::IndexingError;
pub use indexing::{index_to_position, to_index};
pub use layout::Layout;
pub(crate) use shape::{Dims, checked_size, merge_axes, reserve, try_room};
pub use shape::{MAX_DIMS, check_permutation, strides_from_shape};
pub(crate) use storage::Storage;
