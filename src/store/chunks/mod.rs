//! Arrays too large for memory, worked on a chunk at a time.
//!
//! An array is cut into *chunks*, which are stored and handed to threads, and each chunk into
//! *blocks*, which fit in the L2 cache. [`partition_advice`] picks the two shapes, and
//! [`overlaps`] finds the chunks that a slice needs.
//!
//! An [`Expr`] is a formula over any [`ChunkSource`]s. It can be reduced, or written to a
//! [`ChunkSink`], by several threads and in bounded memory:
//!
//! ```
//! use matchstick::prelude::*;
//! use matchstick::store::chunks::{EvalOptions, Expr, Reduce};
//!
//! let celsius = Tensor::new([[0., 10.], [20., 40.]]);
//! let fahrenheit = Expr::source(&celsius) * 1.8 + 32.0;
//! let means = fahrenheit.reduce(Reduce::Mean, 0, &EvalOptions::default())?;
//! assert_eq!(means.to_vec::<f32>(), [50.0, 77.0]);
//! # Ok::<(), matchstick::store::chunks::ChunkError>(())
//! ```

mod advice;
mod arithmetic;
mod error;
mod evaluate;
mod expr;
mod formulas;
mod memory;
mod operators;
mod options;
mod plan;
mod program;
mod reduce;
mod region;
mod slab;
mod source;
mod threads;
mod total;
mod worker;

pub use advice::{Bounds, Caches, Partition, PartitionOptions, partition_advice};
pub use arithmetic::{chunk_counts, chunk_region, overlaps};
pub use error::ChunkError;
pub use expr::Expr;
pub(crate) use memory::{copied, view_of};
pub use options::{EvalOptions, Evaluation};
pub(super) use region::dense_runs;
pub(crate) use region::lies_within;
pub use region::{Overlap, indices_in, shape_of, whole};
#[doc(hidden)]
pub use slab::{evened, largest_slab};
pub use source::{ChunkReader, ChunkSink, ChunkSource};
pub use total::Reduce;
