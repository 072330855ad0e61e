//! One compressed chunk, as C-Blosc2's `README_CHUNK_FORMAT.rst` lays it out.
//!
//! After a header come the offsets of its blocks, perhaps a dictionary, and the blocks. Each block is
//! one compressed *stream*, or is split into one for each byte of an element.

use super::MAX_PIECE_BYTES;
use super::filters::FilterChain;
use super::medium::MediumSlice;
use super::stream::{BlockDecoder, StreamCodec};
use crate::store::Cause;
use crate::store::error::require;

pub(super) const HEADER_BYTES: usize = 32;
pub(super) const VERSION: u8 = 5;
pub(super) const MAX_DICTIONARY_BYTES: usize = 128 << 10;

// Bits of the header's third byte.
pub(super) const LONG_HEADER: u8 = 0x05;
const COPIED: u8 = 0x02;
pub(super) const UNSPLIT: u8 = 0x10;
// Bits of its last byte.
const HAS_DICTIONARY: u8 = 0x01;
const SPECIAL: u8 = 0x70;

// The kinds of special chunk.
pub(super) const ZEROS: u8 = 1;
const NANS: u8 = 2;
const ONE_VALUE: u8 = 3;
const UNINITIALISED: u8 = 4;

pub(super) enum Chunk<'a> {
    /// One value over and over.
    Repeated(Vec<u8>),
    /// Bytes that were neither filtered nor compressed.
    Copied(MediumSlice<'a>),
    Compressed(Box<CompressedBlocks<'a>>),
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(std::array::from_fn(|i| bytes[at + i])) as usize
}

/// How many bytes the chunk at the start of `window` takes.
pub(super) fn stored_length(window: &MediumSlice) -> Result<u64, Cause> {
    let length = word(&window.read(0, HEADER_BYTES)?, 12);
    Ok(window.part(0, length as u64)?.length())
}

/// Whether the chunk with this header has compressed blocks.
pub(super) fn has_blocks(header: &[u8]) -> bool {
    header[2] & COPIED == 0 && header[31] & SPECIAL == 0
}

impl<'a> Chunk<'a> {
    pub fn special(kind: u8, width: usize) -> Result<Self, Cause> {
        Ok(Self::Repeated(match (kind, width) {
            (ZEROS | UNINITIALISED, _) => vec![0],
            (NANS, 4) => f32::NAN.to_le_bytes().to_vec(),
            (NANS, 8) => f64::NAN.to_le_bytes().to_vec(),
            _ => return Err(Cause::contents("it is a special chunk of no known kind")),
        }))
    }

    /// The chunk at the start of `window`, which should expand to `length` bytes.
    pub fn open(window: MediumSlice<'a>, length: usize) -> Result<Self, Cause> {
        let header = window.read(0, HEADER_BYTES)?;
        let window = window.part(0, word(&header, 12) as u64)?;
        let body = window.after(HEADER_BYTES as u64)?;
        let (version, flags, width, last) = (header[0], header[2], header[3].into(), header[31]);
        require!(
            (3..=VERSION).contains(&version)
                && flags & LONG_HEADER == LONG_HEADER
                && last & !(HAS_DICTIONARY | SPECIAL) == 0,
            "a chunk of version {version} with flags {flags:#x} and {last:#x} is not supported"
        );
        let claimed = word(&header, 4);
        require!(
            claimed == length,
            "it claims {claimed} bytes of elements, but should have {length}"
        );
        match (last & SPECIAL) >> 4 {
            0 if flags & COPIED == 0 => {
                let blocks = CompressedBlocks::open(window, &header, length)?;
                Ok(Self::Compressed(Box::new(blocks)))
            }
            0 => Ok(Self::Copied(body.part(0, length as u64)?)),
            ONE_VALUE => {
                require!(
                    width > 0 && body.length() == width as u64,
                    "its repeated value has the wrong size"
                );
                Ok(Self::Repeated(body.read(0, width)?))
            }
            kind => Self::special(kind, width),
        }
    }

    /// Fills `out` with the expanded bytes from `start` on, which must be within the chunk.
    pub fn read(
        &mut self,
        start: usize,
        out: &mut [u8],
        decoder: &mut BlockDecoder,
    ) -> Result<(), Cause> {
        match self {
            Self::Repeated(value) if value.len() == 1 => out.fill(value[0]),
            Self::Repeated(value) => {
                let bytes = value.iter().cycle().skip(start % value.len());
                out.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
            }
            Self::Copied(window) => window.read_into(start as u64, out)?,
            Self::Compressed(blocks) => blocks.read(start, out, decoder)?,
        }
        Ok(())
    }
}

pub(super) struct CompressedBlocks<'a> {
    window: MediumSlice<'a>,
    length: usize,
    block_bytes: usize,
    /// How many streams a whole block has.
    streams: usize,
    codec: StreamCodec,
    pipeline: FilterChain,
    starts: Vec<usize>,
    /// Threads finish blocks in any order, so a block ends at the next of these.
    sorted_starts: Vec<usize>,
    /// The first block, once the delta filter has needed it.
    first: Vec<u8>,
    /// The last block that was read in part, and its number.
    partial: Option<(usize, Vec<u8>)>,
}

impl<'a> CompressedBlocks<'a> {
    fn open(window: MediumSlice<'a>, header: &[u8], length: usize) -> Result<Self, Cause> {
        let (width, block_bytes) = (usize::from(header[3]), word(header, 8));
        let streams = if header[2] & UNSPLIT == 0 { width } else { 1 };
        require!(
            width > 0 && (1..=length).contains(&block_bytes) && block_bytes % streams == 0,
            "it cannot have blocks of {block_bytes} bytes, and elements of {width}"
        );
        require!(
            block_bytes <= MAX_PIECE_BYTES,
            "its blocks of {block_bytes} bytes are past the limit of {MAX_PIECE_BYTES}"
        );
        let count = length.div_ceil(block_bytes);
        let table = window.read(HEADER_BYTES as u64, count.saturating_mul(4))?;
        let starts = Vec::from_iter((0..count).map(|block| word(&table, 4 * block)));
        let mut sorted_starts = starts.clone();
        sorted_starts.sort_unstable();
        let mut dictionary = Vec::new();
        if header[31] & HAS_DICTIONARY != 0 {
            let rest = window.after((HEADER_BYTES + table.len()) as u64)?;
            let size = word(&rest.read(0, 4)?, 0);
            require!(
                size <= MAX_DICTIONARY_BYTES,
                "its dictionary of {size} bytes is past the limit of {MAX_DICTIONARY_BYTES}"
            );
            dictionary = rest.read(4, size)?;
        }
        Ok(Self {
            codec: StreamCodec::new(header[2] >> 5, header[22], header[23], dictionary)?,
            pipeline: FilterChain::new(&header[16..22], &header[24..30], width)?,
            window,
            length,
            block_bytes,
            streams,
            starts,
            sorted_starts,
            first: Vec::new(),
            partial: None,
        })
    }

    fn read(
        &mut self,
        mut start: usize,
        mut out: &mut [u8],
        decoder: &mut BlockDecoder,
    ) -> Result<(), Cause> {
        while !out.is_empty() {
            let (block, skipped) = (start / self.block_bytes, start % self.block_bytes);
            let length = self.block_bytes.min(self.length - block * self.block_bytes);
            let (part, rest) = out.split_at_mut(out.len().min(length - skipped));
            if part.len() == length {
                self.decode(block, part, decoder)?;
            } else {
                let bytes = match self.partial.take() {
                    Some((number, bytes)) if number == block => bytes,
                    _ => self.decoded(block, length, decoder)?,
                };
                part.copy_from_slice(&bytes[skipped..][..part.len()]);
                self.partial = Some((block, bytes));
            }
            (start, out) = (start + part.len(), rest);
        }
        Ok(())
    }

    fn decoded(
        &mut self,
        block: usize,
        length: usize,
        decoder: &mut BlockDecoder,
    ) -> Result<Vec<u8>, Cause> {
        let mut bytes = vec![0; length];
        self.decode(block, &mut bytes, decoder)?;
        Ok(bytes)
    }

    fn decode(
        &mut self,
        block: usize,
        out: &mut [u8],
        decoder: &mut BlockDecoder,
    ) -> Result<(), Cause> {
        if block > 0 && self.pipeline.has_delta() && self.first.is_empty() {
            self.first = self.decoded(0, self.block_bytes, decoder)?;
        }
        // A short last block is never split.
        let streams = if out.len() == self.block_bytes {
            self.streams
        } else {
            1
        };
        let start = self.starts[block];
        let next = self.sorted_starts.partition_point(|&other| other <= start);
        let end = (self.sorted_starts.get(next)).map_or(self.window.length() as usize, |&end| end);
        // A stream that would grow is stored as it is, so none is longer than this allows.
        let length = end.saturating_sub(start).min(out.len() + 5 * streams);

        let [mut packed, mut spare] = std::mem::take(&mut decoder.buffers);
        packed.resize(length, 0);
        spare.resize(out.len(), 0);
        self.window.read_into(start as u64, &mut packed)?;
        let (first, description) = ((block > 0).then_some(&self.first[..]), decoder.description);
        self.pipeline
            .undo(out, &mut spare, first, description, |filtered| {
                let (mut rest, length) = (&packed[..], filtered.len() / streams);
                let mut parts = filtered.chunks_mut(length);
                parts.try_for_each(|part| decoder.next_stream(&self.codec, &mut rest, part))
            })?;
        decoder.buffers = [packed, spare];
        Ok(())
    }
}
