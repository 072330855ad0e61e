//! Reading a slice, from only the blocks that it touches.

use std::ops::Range;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use rayon::prelude::*;

use super::MAX_PIECE_BYTES;
use super::array::{Array, Contents};
use super::chunk::{Chunk, ZEROS};
use super::layout::{Region, copy, touched, zeroed};
use super::medium::MediumSlice;
use super::stream::BlockDecoder;
use crate::scoped::set_aside;
use crate::store::Cause;
use crate::store::chunks::{
    ChunkError, ChunkReader, ChunkSource, Overlap, dense_runs, shape_of, whole,
};
use crate::store::elements::{on_host, read_tensor, write_tensor};
use crate::store::error::require;
use crate::tensor::Tensor;
use crate::tensor_data::TensorData;
use crate::tensor_ops::{DType, Element};

impl Array {
    /// The elements in `region`, which has a range for each axis.
    ///
    /// # Errors
    ///
    /// If it is not within the array or is too large for memory, a chunk that it touches is damaged,
    /// or something else has written to the file since it was opened.
    pub fn read(&self, region: &[Range<usize>]) -> Result<Tensor, ChunkError> {
        self.slice(region).map_err(|cause| self.blame(cause))
    }

    /// All the elements.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn to_tensor(&self) -> Result<Tensor, ChunkError> {
        self.read(&whole(self.shape()))
    }

    pub(super) fn slice(&self, region: &Region) -> Result<Tensor, Cause> {
        self.layout.check_region(region)?;
        match self.layout.is_native().then(|| self.dtype()) {
            Some(DType::F32) => self.slice_of::<f32>(region),
            Some(DType::F64) => self.slice_of::<f64>(region),
            Some(DType::I64) => self.slice_of::<i64>(region),
            Some(DType::U8) => self.slice_of::<u8>(region),
            _ => self.converted(region, |bytes| self.read_in_parallel(region, bytes)),
        }
    }

    fn slice_of<T: Element + Pod>(&self, region: &Region) -> Result<Tensor, Cause> {
        let shape = shape_of(region);
        let mut elements = zeroed::<T>(&shape, 1)?;
        self.read_in_parallel(region, bytemuck::cast_slice_mut(&mut elements))?;
        let data = TensorData::new(elements, shape).map_err(Cause::contents)?;
        Ok(on_host(data))
    }

    fn needs_converting(&self) -> bool {
        // Another program may have stored a bool that is neither 0 nor 1.
        !self.layout.is_native() || self.dtype() == DType::Bool
    }

    /// Has `read` fetch the stored bytes of `region`, and converts them.
    fn converted(
        &self,
        region: &Region,
        read: impl FnOnce(&mut [u8]) -> Result<(), Cause>,
    ) -> Result<Tensor, Cause> {
        let (layout, shape) = (&self.layout, shape_of(region));
        let mut bytes = zeroed(&shape, layout.width())?;
        read(&mut bytes)?;
        read_tensor(&mut &bytes[..], layout.encoding, layout.order, &shape)
    }

    /// Gives each thread whole rows of chunks, since those fill one stretch of `out`.
    fn read_in_parallel(&self, region: &Region, mut out: &mut [u8]) -> Result<(), Cause> {
        let Some(rows) = region.first().filter(|_| !out.is_empty()) else {
            return ArrayReader::new(self).read_stored(region, out);
        };
        let (row_bytes, step) = (out.len() / rows.len(), self.layout.chunk_shape[0]);
        let chunks = rows.start / step..rows.end.div_ceil(step);
        let share = chunks.len().div_ceil(self.config.thread_count());
        let mut parts = Vec::new();
        for first in chunks.step_by(share) {
            let mut part = region.to_vec();
            part[0] = rows.start.max(first * step)..rows.end.min((first + share) * step);
            let bytes;
            (bytes, out) = out.split_at_mut(part[0].len() * row_bytes);
            parts.push((part, bytes));
        }
        let read = |(part, bytes): (Vec<_>, _)| ArrayReader::new(self).read_stored(&part, bytes);
        let results: Vec<_> = set_aside(|| parts.into_par_iter().map(read).collect());
        results.into_iter().collect()
    }

    fn chunk(&self, number: usize) -> Result<Chunk<'_>, Cause> {
        self.chunks_read.fetch_add(1, Ordering::Relaxed);
        match &self.contents {
            Contents::Frame(frame) => frame.chunk(number, &self.description),
            Contents::Sparse(chunks) if !chunks[number].is_empty() => {
                let window = MediumSlice::from(&chunks[number][..]);
                Chunk::open(window, self.description.chunk_bytes())
            }
            _ => Chunk::special(ZEROS, self.description.item_bytes),
        }
    }
}

/// One thread's access to an array.
pub(super) struct ArrayReader<'a> {
    array: &'a Array,
    decoder: BlockDecoder<'a>,
    /// The chunk last read and its number, as the next block is likely to be in it too.
    open: Option<(usize, Chunk<'a>)>,
    block: Vec<u8>,
}

impl<'a> ArrayReader<'a> {
    pub fn new(array: &'a Array) -> Self {
        Self {
            array,
            decoder: BlockDecoder::new(&array.description),
            open: None,
            block: Vec::new(),
        }
    }

    /// Fills `out` with the elements of `region` in row-major order, each as it is stored.
    pub fn read_stored(&mut self, region: &Region, out: &mut [u8]) -> Result<(), Cause> {
        let (layout, shape) = (&self.array.layout, shape_of(region));
        if let Contents::Plain(bytes) = &self.array.contents {
            let from = (&bytes[..], &layout.shape[..], region);
            copy(layout.width(), from, (out, &shape, &whole(&shape)));
            return Ok(());
        }
        for overlap in touched(&layout.chunk_shape, region)? {
            let number = layout.chunk_number(&overlap.chunk);
            let result = self.read_overlap(number, &overlap, out, &shape);
            // A change to the file explains any damage, so its error comes first.
            if let Contents::Frame(frame) = &self.array.contents
                && let Some(watch) = &frame.watch
            {
                watch.check_unchanged()?;
            }
            result.map_err(|cause| cause.within(format_args!("chunk {number}")))?;
        }
        Ok(())
    }

    /// Copies what one chunk holds of a slice to its place in `out`, which has the slice's `shape`.
    fn read_overlap(
        &mut self,
        number: usize,
        overlap: &Overlap,
        out: &mut [u8],
        shape: &[usize],
    ) -> Result<(), Cause> {
        let (array, layout) = (self.array, &self.array.layout);
        let (width, block_shape) = (layout.width(), &layout.block_shape[..]);
        let block_bytes = array.description.block_bytes();
        require!(
            block_bytes <= MAX_PIECE_BYTES,
            "its blocks of {block_bytes} bytes are past the limit of {MAX_PIECE_BYTES}"
        );
        let mut chunk = match self.open.take() {
            Some((open, chunk)) if open == number => chunk,
            _ => array.chunk(number)?,
        };
        for block in touched(block_shape, &overlap.in_chunk)? {
            array.blocks_read.fetch_add(1, Ordering::Relaxed);
            let start = layout.block_start(&block.chunk);
            let shifted = |(inner, outer): (&Range<usize>, &Range<usize>)| {
                outer.start + inner.start..outer.start + inner.end
            };
            let place = Vec::from_iter(block.in_slice.iter().zip(&overlap.in_slice).map(shifted));
            let mut expanded = false;
            for [from, to] in dense_runs(width, [(block_shape, &block.in_chunk), (shape, &place)]) {
                if from.len() == block_bytes || matches!(chunk, Chunk::Repeated(_)) {
                    chunk.read(start + from.start, &mut out[to], &mut self.decoder)?;
                    continue;
                }
                if !expanded {
                    self.block.resize(block_bytes, 0);
                    chunk.read(start, &mut self.block, &mut self.decoder)?;
                    expanded = true;
                }
                out[to].copy_from_slice(&self.block[from]);
            }
        }
        self.open = Some((number, chunk));
        Ok(())
    }
}

impl ChunkReader for ArrayReader<'_> {
    fn read(&mut self, region: &[Range<usize>], mut bytes: &mut [u8]) -> Result<(), ChunkError> {
        let array = self.array;
        let mut read = || {
            array.layout.check_region(region)?;
            if !array.needs_converting() {
                return self.read_stored(region, bytes);
            }
            let tensor = array.converted(region, |stored| self.read_stored(region, stored))?;
            write_tensor(&mut bytes, &tensor)
        };
        read().map_err(|cause| array.blame(cause))
    }
}

impl ChunkSource for Array {
    fn shape(&self) -> &[usize] {
        self.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn chunk_shape(&self) -> Vec<usize> {
        at_least_one(&self.layout.chunk_shape)
    }

    fn block_shape(&self) -> Vec<usize> {
        at_least_one(&self.layout.block_shape)
    }

    fn reader_bytes(&self) -> usize {
        // A chunk as it is stored, and again as a tensor.
        let width = self.layout.width();
        let converting = (self.description.chunk_bytes() / width).saturating_mul(width + 8);
        let converting = if self.needs_converting() {
            converting
        } else {
            0
        };
        // A block stored, wrapped, filtered and expanded, and the first of its chunk.
        (self.description.block_bytes().saturating_mul(5)).saturating_add(converting)
    }

    fn reader(&self) -> Result<Box<dyn ChunkReader + '_>, ChunkError> {
        Ok(Box::new(ArrayReader::new(self)))
    }
}

/// Python gives an empty array chunks that are empty too.
pub(super) fn at_least_one(shape: &[usize]) -> Vec<usize> {
    shape.iter().map(|&side| side.max(1)).collect()
}
