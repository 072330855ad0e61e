//! Chunked, compressed arrays, in memory or in the `.b2nd` files of Python-Blosc2.
//!
//! An [`Array`] is cut into chunks, and each chunk into blocks, which are compressed one by one. So
//! a slice decompresses only the blocks that it touches, and an [expression](super::chunks::Expr)
//! can run over an array that is larger than memory. [`Storage`] says where an array is and how it
//! is cut, and [`Config`] how it is compressed and computed.
//!
//! ```
//! use matchstick::prelude::*;
//! use matchstick::store::blosc2::{Array, Config, Storage, with_config};
//! use matchstick::store::chunks::{Expr, Reduce};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("noise.b2nd");
//! let mut config = Config::default();
//! config.mantissa_bits = Some(10);
//! let storage = Storage::file(&path).shapes([100, 400], [25, 400]);
//! with_config(config, || Array::normal([1000, 400], DType::F32, 0.0, 1.0, &storage))??;
//!
//! let noise = Array::open(&path)?;
//! assert_eq!(noise.read(&[190..210, 0..3])?.shape(), [20, 3]);
//! assert_eq!(noise.chunks_read(), 2);
//!
//! let x = || Expr::source(&noise);
//! let squares = Array::evaluate(&(x() * x()), &Storage::default())?;
//! let options = Config::current().eval_options();
//! let variance = Expr::source(&squares).reduce_all(Reduce::Mean, &options)?;
//! assert!((variance - 1.0).abs() < 0.05);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The C library trusts much of what a file says, and cannot share an array between threads. So the
//! frame and each chunk's layout are read and checked here, and it is given only a chunk to compress,
//! or one stream of a block to expand.

mod array;
mod chunk;
mod config;
mod create;
mod description;
mod ffi;
mod file;
mod filters;
mod frame;
mod header;
mod layout;
mod medium;
mod random;
mod reader;
mod storage;
mod stream;
mod watch;
mod writer;

pub use array::Array;
pub use config::{Codec, Config, Filter, Generator, with_config};
pub(super) use file::B2ndFile;
pub use file::{load_b2nd, save_b2nd};
pub use storage::{Backing, Storage};

/// The most bytes in a block that is read, or in a chunk that is written: 256 MiB.
const MAX_PIECE_BYTES: usize = 1 << 28;
/// The most bytes in a chunk that is written with a dictionary: 640 KiB.
///
/// A dictionary takes up to a twentieth of its chunk, and Python-Blosc2 reads none above 32 KiB.
const MAX_DICTIONARY_CHUNK_BYTES: usize = 20 * (32 << 10);
/// The most chunks in an array, unless it is only read and they are all one value.
const MAX_CHUNKS: usize = 1 << 24;
/// The most chunks that one slice may touch, and the most blocks of one chunk.
const MAX_TOUCHED: usize = 1 << 20;
/// The most bytes in a tensor that is read, or in a plain buffer: 64 GiB.
///
/// A file of a few hundred bytes can hold terabytes of zeros, so its size is no guide.
const MAX_SLICE_BYTES: u64 = 1 << 36;

#[cfg(target_endian = "big")]
compile_error!("the feature `blosc2` needs a little-endian machine");
