//! One thread's part in an evaluation: its readers and its buffers.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::formulas::{Real, map};
use super::plan::Plan;
use super::region::paste;
use super::{ChunkError, ChunkReader, chunk_counts, chunk_region, indices_in, shape_of, whole};
use crate::store::elements::filled;
use crate::tensor_ops::{DType, Element};

pub(super) struct Worker<'a, T> {
    plan: &'a Plan<'a>,
    readers: Vec<Box<dyn ChunkReader + 'a>>,
    /// The piece last read from each source.
    inputs: Vec<Vec<T>>,
    /// A piece of another type than `T`, on its way to `inputs`.
    foreign: Bytes,
    slots: Vec<Vec<T>>,
    /// The result for a piece, on its way to its place in a chunk.
    result: Vec<T>,
}

impl<'a, T: Real> Worker<'a, T> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, ChunkError> {
        let sources = plan.sources.iter();
        let inputs = sources
            .clone()
            .map(|_| filled(&[plan.piece_size()], T::zero()));
        Ok(Self {
            plan,
            inputs: inputs.collect::<Result<_, _>>()?,
            readers: sources
                .map(|source| source.reader())
                .collect::<Result<_, _>>()?,
            foreign: Bytes::default(),
            slots: plan.program.make_slots(plan.strip)?,
            result: Vec::new(),
        })
    }

    /// Calls `visit` with the results for all of `chunk`, a strip at a time.
    pub fn scan(
        &mut self,
        chunk: &[Range<usize>],
        mut visit: impl FnMut(&[T]),
    ) -> Result<(), ChunkError> {
        self.pieces(chunk)
            .try_for_each(|piece| self.compute(chunk, &piece, &mut visit))
    }

    /// Writes the results for `chunk` to `out`, converted and in row-major order.
    pub fn fill<U>(
        &mut self,
        chunk: &[Range<usize>],
        out: &mut [U],
        convert: impl Fn(T) -> U,
    ) -> Result<(), ChunkError> {
        let (shape, mut result) = (shape_of(chunk), std::mem::take(&mut self.result));
        for piece in self.pieces(chunk) {
            result.clear();
            result.reserve_exact(self.plan.piece_size());
            self.compute(chunk, &piece, &mut |strip| result.extend_from_slice(strip))?;
            paste(out, &shape, &piece, &result, &convert);
        }
        self.result = result;
        Ok(())
    }

    /// The pieces of `chunk`, counted from its first corner.
    fn pieces(
        &self,
        chunk: &[Range<usize>],
    ) -> impl Iterator<Item = Vec<Range<usize>>> + use<'a, T> {
        let (shape, piece_shape) = (shape_of(chunk), &self.plan.piece_shape);
        let indices = indices_in(&whole(&chunk_counts(&shape, piece_shape)));
        indices.map(move |piece| chunk_region(&shape, piece_shape, &piece))
    }

    fn compute(
        &mut self,
        chunk: &[Range<usize>],
        piece: &[Range<usize>],
        visit: &mut dyn FnMut(&[T]),
    ) -> Result<(), ChunkError> {
        let region: Vec<_> = (chunk.iter().zip(piece))
            .map(|(chunk, piece)| chunk.start + piece.start..chunk.start + piece.end)
            .collect();
        let size = piece.iter().map(Range::len).product();
        self.read(&region, size)?;
        let Plan { program, strip, .. } = self.plan;
        for start in (0..size).step_by(*strip) {
            let strip = start..size.min(start + strip);
            visit(program.run(&self.inputs, strip, &mut self.slots));
        }
        Ok(())
    }

    /// Fills the first `size` elements of each input from `region` of its source.
    fn read(&mut self, region: &[Range<usize>], size: usize) -> Result<(), ChunkError> {
        let sources = self.plan.sources.iter().zip(&mut self.readers);
        for ((source, reader), input) in sources.zip(&mut self.inputs) {
            let (dtype, input) = (source.dtype(), &mut input[..size]);
            if dtype == T::DTYPE {
                reader.read(region, cast_slice_mut(input))?;
                continue;
            }
            let bytes = self.foreign.resize(size * dtype.bytes())?;
            reader.read(region, bytes)?;
            match dtype {
                DType::F32 => convert::<f32, T>(bytes, input),
                DType::F64 => convert::<f64, T>(bytes, input),
                DType::I64 => convert::<i64, T>(bytes, input),
                DType::U8 | DType::Bool => convert::<u8, T>(bytes, input),
            }
        }
        Ok(())
    }
}

fn convert<S: Element + Pod, T: Element>(bytes: &[u8], out: &mut [T]) {
    map(out, cast_slice(bytes), S::cast);
}

/// A buffer of bytes that are aligned for any element.
#[derive(Default)]
pub(super) struct Bytes {
    words: Vec<u64>,
    length: usize,
}

impl Bytes {
    /// Makes it `length` bytes long. What they hold is left open.
    pub fn resize(&mut self, length: usize) -> Result<&mut [u8], ChunkError> {
        let words = length.div_ceil(size_of::<u64>());
        if self.words.len() < words {
            // Free the old one first, so that the two are never held together.
            self.words = Vec::new();
            self.words = filled(&[words], 0)?;
        }
        self.length = length;
        Ok(&mut cast_slice_mut(&mut self.words)[..length])
    }

    pub fn as_slice(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.length]
    }
}
