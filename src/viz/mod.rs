//! SVG pictures of arrays, graphs, models and training.
//!
//! ```
//! use matchstick::tensor_data::TensorData;
//! use matchstick::viz::{self, Svg};
//!
//! let data = TensorData::new(vec![1, 2, 3, 4, 5, 6], [2, 3])?;
//! let picture = Svg::row([
//!     ("A matrix", viz::strides(&data, None)),
//!     ("Its transpose", viz::strides(&data.transpose(0, 1)?, Some(&[2, 0]))),
//! ]);
//! assert!(picture.to_string().contains("strides [1, 3]"));
//! # Ok::<(), matchstick::tensor_data::IndexingError>(())
//! ```
//!
//! Drawing does not fail. Where the input is past a picture's limits, or makes no sense, the
//! picture is a sentence that says so.

mod accesses;
mod attention;
mod axis;
mod boundary;
mod canvas;
mod chart;
mod confusion;
mod diagram;
mod graph;
mod grid;
mod images;
mod labels;
mod placement;
mod strides;
mod svg;
mod tree;

pub use accesses::accesses;
pub use attention::attention;
pub use boundary::decision_boundary;
pub use chart::Chart;
pub use confusion::confusion_matrix;
#[doc(hidden)]
pub use diagram::{Node, diagram};
pub use graph::graph;
pub use grid::{broadcasting, grid};
pub use images::{filters, images};
#[doc(hidden)]
pub use labels::number;
pub use placement::placement;
pub use strides::strides;
pub use svg::Svg;
pub use tree::module_tree;
