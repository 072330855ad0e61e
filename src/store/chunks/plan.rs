//! How one evaluation is cut up: into chunks, those into pieces to read, and those into strips.

use std::ops::Range;

use super::error::{ChunkError, refuse_unless};
use super::program::StripProgram;
use super::threads::BUFFERS_EACH;
use super::{ChunkSource, EvalOptions, Evaluation, Expr, chunk_counts, chunk_region};
use crate::tensor_data::to_index;

/// A few strips of this many bytes fit in the L1 cache.
const STRIP_BYTES: usize = 4096;

pub(super) struct Plan<'a> {
    pub sources: &'a [&'a dyn ChunkSource],
    pub program: StripProgram,
    pub shape: Vec<usize>,
    /// What one job covers.
    pub chunk_shape: Vec<usize>,
    /// How many of those lie along each axis.
    pub counts: Vec<usize>,
    /// What is read at once: a block, or a whole chunk.
    pub piece_shape: Vec<usize>,
    /// How many elements are computed at once.
    pub strip: usize,
    element_bytes: usize,
    options: EvalOptions,
}

impl<'a> Plan<'a> {
    /// Plans to work in chunks of `chunk_shape`, or else in those of the first source.
    pub fn new(
        expr: &'a Expr,
        chunk_shape: Option<Vec<usize>>,
        options: &EvalOptions,
    ) -> Result<Self, ChunkError> {
        let shape = expr.shape()?;
        let mut layouts = Vec::new();
        for source in &expr.sources {
            let chunk = clipped("a source's chunks", &source.chunk_shape(), &shape)?;
            let block = clipped("a source's blocks", &source.block_shape(), &shape)?;
            layouts.push((chunk, block));
        }
        let (first_chunk, first_block) = &layouts[0];
        let chunk_shape = match chunk_shape {
            Some(wanted) => clipped("the sink's chunks", &wanted, &shape)?,
            None => first_chunk.clone(),
        };
        let by_block = match options.evaluation {
            Evaluation::ByChunk => false,
            Evaluation::ByBlock => true,
            Evaluation::Automatic => layouts
                .iter()
                .all(|(chunk, block)| *chunk == chunk_shape && block == first_block),
        };
        let piece_shape = if by_block {
            clipped("a source's blocks", first_block, &chunk_shape)?
        } else {
            chunk_shape.clone()
        };
        let (piece, element_bytes) = (piece_shape.iter().product(), expr.dtype().bytes());
        Ok(Self {
            sources: &expr.sources,
            program: StripProgram::new(&expr.steps),
            counts: chunk_counts(&shape, &chunk_shape),
            shape,
            chunk_shape,
            piece_shape,
            strip: match options.evaluation {
                Evaluation::ByChunk => piece,
                _ => piece.min(STRIP_BYTES / element_bytes),
            },
            element_bytes,
            options: *options,
        })
    }

    pub fn jobs(&self) -> usize {
        self.counts.iter().product()
    }

    pub fn chunk_size(&self) -> usize {
        self.chunk_shape.iter().product()
    }

    pub fn piece_size(&self) -> usize {
        self.piece_shape.iter().product()
    }

    /// The chunk that comes `job` places after the first, in row-major order.
    pub fn region(&self, job: usize) -> Vec<Range<usize>> {
        let mut chunk = vec![0; self.shape.len()];
        to_index(job, &self.counts, &mut chunk);
        chunk_region(&self.shape, &self.chunk_shape, &chunk)
    }

    /// How many threads fit in the memory allowed, if a job's result takes `result_bytes`, and each
    /// thread keeps `own_elements` beside what any worker has.
    pub fn threads(&self, result_bytes: usize, own_elements: usize) -> usize {
        let readers = self.sources.iter().map(|source| (1, source.reader_bytes()));
        let buffers = [
            // One piece for each source, one to convert from, and one for the result.
            (
                self.piece_size(),
                (self.sources.len() + 2) * self.element_bytes,
            ),
            (self.strip, self.program.slot_count * self.element_bytes),
            (own_elements, self.element_bytes),
            (BUFFERS_EACH, result_bytes),
        ];
        let each = readers
            .chain(buffers)
            .fold(0_usize, |total, (count, bytes)| {
                total.saturating_add(count.saturating_mul(bytes))
            });
        let wanted = match self.options.threads {
            0 => rayon::current_num_threads(),
            threads => threads,
        };
        let most = self.jobs().min(self.options.memory / each);
        wanted.min(most).max(1)
    }
}

/// `part` cut down to `shape`, with no length of 0, if it can tile that shape.
fn clipped(what: &str, part: &[usize], shape: &[usize]) -> Result<Vec<usize>, ChunkError> {
    let covers = shape.contains(&0) || !part.contains(&0);
    refuse_unless!(
        part.len() == shape.len() && covers,
        "{what} of {part:?} cannot cover the shape {shape:?}"
    );
    let clip = |(&side, &length): (&usize, &usize)| side.min(length).max(1);
    Ok(part.iter().zip(shape).map(clip).collect())
}
