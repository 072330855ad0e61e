//! Making a new array. One in a file takes the place of any other only once it is whole.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::MAX_CHUNKS;
use super::array::{Array, Contents, blame};
use super::config::Config;
use super::description::ArrayDescription;
use super::frame::Frame;
use super::layout::{Region, zeroed};
use super::medium::Medium;
use super::storage::{Backing, Storage};
use super::watch::Watch;
use super::writer::Encoder;
use crate::store::Cause;
use crate::store::chunks::{
    ChunkError, ChunkSink, Expr, chunk_counts, chunk_region, indices_in, view_of, whole,
};
use crate::store::elements::{encoding_of, write_tensor};
use crate::store::error::require;
use crate::store::lock::replace_unless_locked;
use crate::store::npy_header::type_code;
use crate::tensor::Tensor;
use crate::tensor_ops::DType;

/// Each of these is made under the [current](Config::current) settings. One in a file is that file's
/// writer until it is dropped, as if from [`open_mut`](Self::open_mut).
///
/// # Errors
///
/// If the storage contradicts itself or does not suit the shape, the settings do not suit the type,
/// a limit is passed, or the file cannot be written or has a writer. A file that was there is then
/// unchanged.
impl Array {
    /// An array of zeros, which takes almost no room until it is written, unless it is plain.
    pub fn zeros(
        shape: impl AsRef<[usize]>,
        dtype: DType,
        storage: &Storage,
    ) -> Result<Self, ChunkError> {
        Self::from_chunks(shape, dtype, storage, |_| Ok(()))
    }

    /// A copy of `tensor`.
    pub fn from_tensor(tensor: &Tensor, storage: &Storage) -> Result<Self, ChunkError> {
        Self::generate(tensor.shape(), tensor.dtype(), storage, |region, bytes| {
            write_tensor(bytes, &view_of(tensor, region))
        })
    }

    /// The value of `expression`, computed in parallel with only a few chunks in memory at once.
    pub fn evaluate(expression: &Expr, storage: &Storage) -> Result<Self, ChunkError> {
        let options = Config::current().eval_options();
        Self::from_chunks(expression.shape()?, expression.dtype(), storage, |sink| {
            expression.write_to(sink, &options)
        })
    }

    /// An array of zeros, to which `fill` then writes any chunks that it likes.
    pub fn from_chunks(
        shape: impl AsRef<[usize]>,
        dtype: DType,
        storage: &Storage,
        fill: impl FnOnce(&mut dyn ChunkSink) -> Result<(), ChunkError>,
    ) -> Result<Self, ChunkError> {
        let path = storage.path.as_deref();
        let build = |medium| {
            let mut sink = Filling::new(shape.as_ref(), dtype, storage, medium)
                .map_err(|cause| blame(path, cause))?;
            fill(&mut sink)?;
            sink.array.commit().map_err(|cause| blame(path, cause))?;
            Ok(sink.array)
        };
        let Some(file) = path else {
            return build(Medium::Memory(Vec::new()));
        };
        let replaced = replace_unless_locked(file, |new| {
            let new = Arc::new(new.as_file().try_clone()?);
            let mut array = build(Medium::File(new.clone())).map_err(Failure::Building)?;
            if let Contents::Frame(frame) = &mut array.contents {
                // Locked before it has its name, so that no other writer can come first.
                frame.watch = Some(Watch::new(new, true)?);
            }
            Ok(array)
        });
        match replaced {
            Ok(array) => Ok(array),
            Err(Failure::File(error)) => Err(blame(path, error.into())),
            Err(Failure::Building(error)) => Err(error),
        }
    }

    /// An array whose chunks `next` makes in order, by adding each region's bytes to an empty list.
    pub(super) fn generate(
        shape: &[usize],
        dtype: DType,
        storage: &Storage,
        mut next: impl FnMut(&Region, &mut Vec<u8>) -> Result<(), Cause>,
    ) -> Result<Self, ChunkError> {
        Self::from_chunks(shape, dtype, storage, |sink| {
            let (chunk_shape, mut bytes) = (sink.chunk_shape(), Vec::new());
            for chunk in indices_in(&whole(&chunk_counts(shape, &chunk_shape))) {
                let region = chunk_region(shape, &chunk_shape, &chunk);
                bytes.clear();
                next(&region, &mut bytes).map_err(|cause| blame(storage.path.as_deref(), cause))?;
                sink.write(&region, &bytes)?;
            }
            Ok(())
        })
    }
}

/// Keeps the new file's errors apart from those of whatever fills it, which name their own files.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    File(#[from] io::Error),
    #[error(transparent)]
    Building(ChunkError),
}

/// A new array, whose index is written only once, at the end.
struct Filling {
    array: Array,
    encoder: Encoder,
}

impl Filling {
    fn new(
        shape: &[usize],
        dtype: DType,
        storage: &Storage,
        medium: Medium,
    ) -> Result<Self, Cause> {
        let (config, encoding) = (Config::current(), encoding_of(dtype));
        let (backing, item_bytes) = (storage.chosen_backing()?, encoding.bitsize() / 8);
        let partition = storage.partition(shape, item_bytes, &config)?;
        let description = ArrayDescription {
            shape: shape.to_vec(),
            chunk_shape: partition.chunk_shape,
            block_shape: partition.block_shape,
            type_name: type_code(encoding),
            item_bytes,
        };
        description.check()?;
        let count = description.chunk_count();
        require!(
            count <= MAX_CHUNKS,
            "{count} chunks are past the limit of {MAX_CHUNKS}"
        );
        require!(
            backing != Backing::Plain || config.mantissa_bits.is_none(),
            "mantissa_bits cannot go with a Plain backing, which is not compressed"
        );
        let contents = match backing {
            Backing::Plain => Contents::Plain(zeroed(shape, item_bytes)?),
            Backing::Sparse => Contents::Sparse(vec![Vec::new(); count]),
            Backing::Frame => Contents::Frame(Frame::new(medium, &description, &config)),
        };
        let mut array = Array::new(description, contents, storage.path.as_deref())?;
        // Another thread may have changed the defaults since they were checked above.
        array.config = config;
        let encoder = Encoder::new(&array)?;
        Ok(Self { array, encoder })
    }
}

impl ChunkSink for Filling {
    fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    fn dtype(&self) -> DType {
        self.array.dtype()
    }

    fn chunk_shape(&self) -> Vec<usize> {
        self.array.layout.chunk_shape.clone()
    }

    fn write(&mut self, region: &[Range<usize>], bytes: &[u8]) -> Result<(), ChunkError> {
        let result = self.array.store(region, bytes, &mut self.encoder);
        result.map_err(|cause| self.array.blame(cause))
    }
}
