//! Partition advice, and expressions evaluated chunk by chunk.

mod advice;
mod failures;
mod values;

use std::ops::Range;
use std::sync::Mutex;

use matchstick::prelude::*;
use matchstick::store::chunks::{
    ChunkError, ChunkReader, ChunkSink, ChunkSource, EvalOptions, Evaluation,
};

type Region = Vec<Range<usize>>;

const EVALUATIONS: [Evaluation; 3] = [
    Evaluation::ByChunk,
    Evaluation::ByBlock,
    Evaluation::Automatic,
];

fn options(threads: usize, evaluation: Evaluation) -> EvalOptions {
    let mut options = EvalOptions::default();
    (options.threads, options.evaluation) = (threads, evaluation);
    options
}

/// A tensor with chunks and blocks of any shape, which notes what is asked of it.
struct Chunked {
    tensor: Tensor,
    chunk_shape: Vec<usize>,
    block_shape: Vec<usize>,
    on_open: fn() -> Result<(), ChunkError>,
    on_read: fn(&[Range<usize>]) -> Result<(), ChunkError>,
    readers: Mutex<usize>,
    reads: Mutex<Vec<Region>>,
}

fn chunked(tensor: &Tensor, chunk_shape: &[usize], block_shape: &[usize]) -> Chunked {
    Chunked {
        tensor: tensor.clone(),
        chunk_shape: chunk_shape.to_vec(),
        block_shape: block_shape.to_vec(),
        on_open: || Ok(()),
        on_read: |_| Ok(()),
        readers: Mutex::default(),
        reads: Mutex::default(),
    }
}

impl ChunkSource for Chunked {
    fn shape(&self) -> &[usize] {
        self.tensor.shape()
    }

    fn dtype(&self) -> DType {
        self.tensor.dtype()
    }

    fn chunk_shape(&self) -> Vec<usize> {
        self.chunk_shape.clone()
    }

    fn block_shape(&self) -> Vec<usize> {
        self.block_shape.clone()
    }

    fn reader(&self) -> Result<Box<dyn ChunkReader + '_>, ChunkError> {
        (self.on_open)()?;
        *self.readers.lock().unwrap() += 1;
        let mut reader = self.tensor.reader()?;
        Ok(Box::new(
            move |region: &[Range<usize>], bytes: &mut [u8]| {
                self.reads.lock().unwrap().push(region.to_vec());
                (self.on_read)(region)?;
                reader.read(region, bytes)
            },
        ))
    }
}

/// Keeps the chunks that it is given, and fails once it has `room` of them.
struct Recorder {
    shape: Vec<usize>,
    chunk_shape: Vec<usize>,
    dtype: DType,
    room: usize,
    chunks: Vec<(Region, Vec<u8>)>,
}

fn recorder(shape: &[usize], chunk_shape: &[usize], dtype: DType) -> Recorder {
    Recorder {
        shape: shape.to_vec(),
        chunk_shape: chunk_shape.to_vec(),
        dtype,
        room: usize::MAX,
        chunks: Vec::new(),
    }
}

impl ChunkSink for Recorder {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn chunk_shape(&self) -> Vec<usize> {
        self.chunk_shape.clone()
    }

    fn write(&mut self, region: &[Range<usize>], bytes: &[u8]) -> Result<(), ChunkError> {
        if self.chunks.len() == self.room {
            return Err(std::io::Error::other("the disk is full").into());
        }
        self.chunks.push((region.to_vec(), bytes.to_vec()));
        Ok(())
    }
}
