//! Data sets: points in a plane, and images.

mod digits;
mod error;
mod idx;
mod images;
mod points;

pub use error::DataError;
pub use idx::{MAX_IDX_BYTES, read_idx};
pub use images::{ImageData, ImageSet};
pub use points::{Point, PointSet};
