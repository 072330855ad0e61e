//! HDF5 files, through the system's C library.
//!
//! A [`File`] is a tree of *groups*, whose leaves are arrays called *data sets*. Both are named by
//! paths such as `run/loss`, and both can have small *attributes*. The manual's HDF5 page has a
//! longer example, the conversions and the limits.
//!
//! ```
//! use matchstick::store::hdf5::{File, WriteOptions};
//! use matchstick::tensor_data::TensorData;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.h5");
//! let matrix = TensorData::new(vec![0_f32, 1., 2., 3., 4., 5.], [2, 3])?;
//! let ends = matrix.slice(1, 0..3, 2)?;
//! let transfer = File::create(&path, |file| file.write("run/ends", &ends, WriteOptions::new()))?;
//! assert!(!transfer.copied);
//!
//! let (wider, transfer) = File::open(&path)?.read::<f64>("run/ends")?;
//! assert_eq!(wider.to_vec(), [0., 2., 3., 5.]);
//! assert!(transfer.converted);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every error names the file, the object and the cause. Nothing is printed, and no other file is
//! ever opened on a file's say.

mod attributes;
mod dataset;
mod ffi;
mod file;
mod links;
mod memory;
mod read;
mod route;
mod tensors;
mod types;
mod write;

pub use dataset::DatasetInfo;
pub use file::File;
pub use memory::Transfer;
pub use tensors::{load_hdf5, save_hdf5};
pub use types::{Complex, Number};
pub use write::WriteOptions;

#[cfg(doctest)]
#[doc = include_str!("../../../book/src/manual/hdf5.md")]
mod manual {}
