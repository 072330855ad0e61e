//! Writing: chunks are put in the order of their blocks, compressed and stored.

use std::ops::Range;

use super::array::{Array, Contents};
use super::ffi::Compressor;
use super::layout::{Region, copy, touched};
use super::reader::{ArrayReader, at_least_one};
use super::{MAX_DICTIONARY_CHUNK_BYTES, MAX_PIECE_BYTES};
use crate::store::Cause;
use crate::store::chunks::{ChunkError, ChunkSink, chunk_region, shape_of, whole};
use crate::store::elements::write_tensor;
use crate::store::error::require;
use crate::tensor::Tensor;
use crate::tensor_ops::DType;

impl Array {
    /// Replaces the elements in `region` with `tensor`, which has its shape and the exact type.
    ///
    /// Everything is checked and compressed before anything is stored. But **this is not atomic**:
    /// if the program is killed or the disk fills while a file changes, the file may be unreadable.
    /// In a frame, a chunk that grows leaves a gap where it was.
    ///
    /// # Errors
    ///
    /// If the region, the shape or the type is wrong, a chunk that it shares with other elements is
    /// damaged, the array cannot be written, or another program has changed its file.
    pub fn write(&mut self, region: &[Range<usize>], tensor: &Tensor) -> Result<(), ChunkError> {
        let mut write = || {
            self.layout.check_region(region)?;
            let (shape, dtype) = (tensor.shape(), tensor.dtype());
            require!(
                shape == shape_of(region),
                "the slice {region:?} cannot take a tensor of shape {shape:?}"
            );
            require!(
                dtype == self.dtype(),
                "an array of {} cannot take a tensor of {dtype}",
                self.layout.stored_type()
            );
            let mut bytes = Vec::new();
            write_tensor(&mut bytes, tensor)?;
            self.write_bytes(region, &bytes)
        };
        write().map_err(|cause| self.blame(cause))
    }

    fn write_bytes(&mut self, region: &Region, bytes: &[u8]) -> Result<(), Cause> {
        let mut encoder = Encoder::new(self)?;
        self.store(region, bytes, &mut encoder)?;
        self.commit()
    }

    /// Stores the row-major `bytes` of `region`. A frame is not whole again until it is committed.
    pub(super) fn store(
        &mut self,
        region: &Region,
        bytes: &[u8],
        encoder: &mut Encoder,
    ) -> Result<(), Cause> {
        let (layout, shape) = (&self.layout, shape_of(region));
        layout.check_region(region)?;
        let width = layout.width();
        require!(
            bytes.len() == shape.iter().product::<usize>() * width,
            "the slice {region:?} cannot take {} bytes",
            bytes.len()
        );
        if let Contents::Plain(all) = &mut self.contents {
            copy(
                width,
                (bytes, &shape, &whole(&shape)),
                (all, &layout.shape, region),
            );
            return Ok(());
        }
        let (mut compressed, mut merged) = (Vec::new(), Vec::new());
        for overlap in touched(&layout.chunk_shape, region)? {
            let covered = chunk_region(&layout.shape, &layout.chunk_shape, &overlap.chunk);
            let (number, sides) = (layout.chunk_number(&overlap.chunk), shape_of(&covered));
            if covered == region {
                let chunk = encoder.encode(self, bytes, &sides)?;
                return self.put(number, chunk);
            }
            merged.resize(sides.iter().product::<usize>() * width, 0);
            if shape_of(&overlap.in_chunk) != sides {
                ArrayReader::new(self).read_stored(&covered, &mut merged)?;
            }
            let from = (bytes, &shape[..], &overlap.in_slice[..]);
            copy(width, from, (&mut merged, &sides, &overlap.in_chunk));
            compressed.push((number, encoder.encode(self, &merged, &sides)?.to_vec()));
        }
        (compressed.iter()).try_for_each(|(number, chunk)| self.put(*number, chunk))
    }

    fn put(&mut self, number: usize, chunk: &[u8]) -> Result<(), Cause> {
        match &mut self.contents {
            Contents::Frame(frame) => frame.put(number, chunk)?,
            Contents::Sparse(chunks) => chunks[number] = chunk.to_vec(),
            Contents::Plain(_) => unreachable!("a plain buffer has no chunks"),
        }
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Result<(), Cause> {
        match &mut self.contents {
            Contents::Frame(frame) => frame.commit(),
            _ => Ok(()),
        }
    }
}

/// Each chunk is written in place, as by [`Array::write`]. [`Array::evaluate`] is atomic.
impl ChunkSink for Array {
    fn shape(&self) -> &[usize] {
        self.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn chunk_shape(&self) -> Vec<usize> {
        at_least_one(&self.layout.chunk_shape)
    }

    fn write(&mut self, region: &[Range<usize>], bytes: &[u8]) -> Result<(), ChunkError> {
        let result = self.write_bytes(region, bytes);
        result.map_err(|cause| self.blame(cause))
    }
}

/// Compresses the chunks of one array, and keeps its buffers between them.
pub(super) struct Encoder {
    compressor: Compressor,
    blocks: Vec<u8>,
}

impl Encoder {
    /// Fails if `array` cannot be written under its settings.
    pub fn new(array: &Array) -> Result<Self, Cause> {
        let (layout, description, config) = (&array.layout, &array.description, &array.config);
        require!(
            !matches!(&array.contents, Contents::Frame(frame) if !frame.is_writable()),
            "it was opened only for reading: use open_mut"
        );
        require!(
            layout.is_native(),
            "writing needs the exact type, and no tensor has the type {}",
            description.type_name
        );
        config.check_for(layout.dtype())?;
        let chunk_bytes = description.chunk_bytes();
        require!(
            chunk_bytes <= MAX_PIECE_BYTES,
            "chunks of {chunk_bytes} bytes are past the limit of {MAX_PIECE_BYTES} for writing"
        );
        require!(
            !config.dictionary || chunk_bytes <= MAX_DICTIONARY_CHUNK_BYTES,
            "dictionary needs chunks of at most {MAX_DICTIONARY_CHUNK_BYTES} bytes, and not \
             {chunk_bytes}, or Python-Blosc2 could not read it"
        );
        Ok(Self {
            compressor: Compressor::new(config, description.item_bytes, description.block_bytes())?,
            blocks: Vec::new(),
        })
    }

    /// Compresses a chunk from its row-major `bytes`, whose `shape` may be ragged.
    fn encode(&mut self, array: &Array, bytes: &[u8], shape: &[usize]) -> Result<&[u8], Cause> {
        let (layout, kept) = (&array.layout, array.config.mantissa_bits);
        let (chunk_bytes, block_shape) = (array.description.chunk_bytes(), &layout.block_shape[..]);
        let padded = bytes.len() < chunk_bytes;
        // Blocks that are slabs are in row-major order already.
        let inner = block_shape
            .iter()
            .zip(shape)
            .skip_while(|(side, _)| **side == 1);
        if !padded && kept.is_none() && inner.skip(1).all(|(side, length)| side == length) {
            return self.compressor.compress(bytes);
        }
        if padded {
            self.blocks.clear();
        }
        self.blocks.resize(chunk_bytes, 0);
        for block in touched(block_shape, &whole(shape))? {
            let to = &mut self.blocks[layout.block_start(&block.chunk)..];
            let from = (bytes, shape, &block.in_slice[..]);
            copy(layout.width(), from, (to, block_shape, &block.in_chunk));
        }
        match (kept, layout.dtype()) {
            (Some(kept), DType::F32) => {
                let mask = (u32::MAX << (23 - kept)).to_le_bytes();
                truncate(&mut self.blocks, mask, |x| f32::from_le_bytes(x).is_nan());
            }
            (Some(kept), _) => {
                let mask = (u64::MAX << (52 - kept)).to_le_bytes();
                truncate(&mut self.blocks, mask, |x| f64::from_le_bytes(x).is_nan());
            }
            (None, _) => {}
        }
        self.compressor.compress(&self.blocks)
    }
}

/// Masks every float but a NaN. Blosc's own filter would turn some of those into infinities.
fn truncate<const N: usize>(bytes: &mut [u8], mask: [u8; N], is_nan: impl Fn([u8; N]) -> bool) {
    for float in bytes.as_chunks_mut::<N>().0 {
        if !is_nan(*float) {
            *float = std::array::from_fn(|i| float[i] & mask[i]);
        }
    }
}
