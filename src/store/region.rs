//! Reading a box out of an array that lies in a file in row-major order.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::Cause;
use super::chunks::{dense_runs, shape_of};
use super::elements::{ByteOrder, Encoding, byte_count, read_tensor};
use crate::tensor::Tensor;

/// Where an array's bytes are. The file is known to hold them all.
pub(super) struct Extent<'a> {
    pub file: &'a File,
    pub start: u64,
    pub encoding: Encoding,
    pub order: ByteOrder,
    pub shape: &'a [usize],
}

impl Extent<'_> {
    /// Reads `region`, which lies within the array, and little else.
    pub fn read(&self, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        // An empty array may claim any other sizes, and their product below must not overflow.
        let sizes_but_zero = self.shape.iter().map(|&size| size.max(1));
        byte_count(self.encoding, &Vec::from_iter(sizes_but_zero))?;
        let runs = dense_runs(self.encoding.bitsize() / 8, [(self.shape, region)]);
        let mut file = BufReader::new(self.file);
        file.seek(SeekFrom::Start(self.start))?;
        let mut reader = RunReader {
            file,
            runs: runs.map(|[run]| run),
            left: 0..0,
        };
        read_tensor(&mut reader, self.encoding, self.order, &shape_of(region))
    }
}

/// Ranges of a file, which ascend, read as if they were adjacent.
struct RunReader<'a, I> {
    file: BufReader<&'a File>,
    runs: I,
    /// The rest of the run in hand, which starts where the file stands.
    left: Range<usize>,
}

impl<I: Iterator<Item = Range<usize>>> Read for RunReader<'_, I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.is_empty()
            && let Some(run) = self.runs.next()
        {
            self.file
                .seek_relative((run.start - self.left.end) as i64)?;
            self.left = run;
        }
        let most = buffer.len().min(self.left.len());
        let count = self.file.read(&mut buffer[..most])?;
        self.left.start += count;
        Ok(count)
    }
}
