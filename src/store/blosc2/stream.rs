//! Expanding one stream of a block, with the checks that its codec does not make.

use super::MAX_PIECE_BYTES;
use super::chunk::{HEADER_BYTES, LONG_HEADER, UNSPLIT, VERSION};
use super::description::ArrayDescription;
use super::ffi::{self, Decompressor};
use crate::store::Cause;
use crate::store::error::require;

// The formats of a chunk's header. With the last, a further byte names a plug-in.
const BLOSCLZ: u8 = 0;
const LZ4: u8 = 1;
const ZLIB: u8 = 3;
const ZSTD: u8 = 4;
const BLIZZ: u8 = 5;
const PLUG_IN: u8 = 6;

const NDLZ: u8 = 32;
const ZFP_ACCURACY: u8 = 33;
const ZFP_RATE: u8 = 35;

/// NDLZ follows 16-bit offsets, and reads a cell past the end, without looking.
const NDLZ_MARGIN: usize = (1 << 16) + 128;

pub(super) struct StreamCodec {
    format: u8,
    plug_in: u8,
    setting: u8,
    dictionary: Vec<u8>,
}

impl StreamCodec {
    /// Refuses a codec that is not built in, since the C library would try to load it through Python.
    pub fn new(format: u8, id: u8, setting: u8, dictionary: Vec<u8>) -> Result<Self, Cause> {
        let name = match (format, id) {
            (BLOSCLZ | LZ4 | ZLIB | ZSTD, _) | (PLUG_IN, NDLZ..=ZFP_RATE) => {
                return Ok(Self {
                    format,
                    plug_in: if format == PLUG_IN { id } else { 0 },
                    setting,
                    dictionary,
                });
            }
            (BLIZZ, _) => "Blizz".to_owned(),
            (PLUG_IN, _) => format!("plug-in {id}"),
            _ => format!("of format {format}"),
        };
        Err(Cause::Contents(format!(
            "the codec {name} is not supported"
        )))
    }
}

/// One thread's contexts and buffers for the chunks of one array.
pub(super) struct BlockDecoder<'a> {
    pub description: &'a ArrayDescription,
    /// Room for a block as it is stored, and between two filters.
    pub buffers: [Vec<u8>; 2],
    context: Option<Decompressor>,
    wrapped: Vec<u8>,
}

impl<'a> BlockDecoder<'a> {
    pub fn new(description: &'a ArrayDescription) -> Self {
        Self {
            description,
            buffers: Default::default(),
            context: None,
            wrapped: Vec::new(),
        }
    }

    /// Takes a stream from the front of `packed`, and fills `out` from it.
    pub fn next_stream(
        &mut self,
        codec: &StreamCodec,
        packed: &mut &[u8],
        out: &mut [u8],
    ) -> Result<(), Cause> {
        let mut take = |count| packed.split_off(..count).ok_or_else(damaged);
        let size = take(4)?;
        match i32::from_le_bytes(std::array::from_fn(|i| size[i])) {
            0 => out.fill(0),
            size @ -255..0 if take(1)? == [1] => out.fill(size.unsigned_abs() as u8),
            ..0 => return Err(damaged()),
            size if size as usize == out.len() => out.copy_from_slice(take(out.len())?),
            size => self.expand(codec, take(size as usize)?, out)?,
        }
        Ok(())
    }

    fn expand(&mut self, codec: &StreamCodec, stream: &[u8], out: &mut [u8]) -> Result<(), Cause> {
        // Blosc aborts on a damaged dictionary, and cannot use one with LZ4, so call the codecs.
        let filled = match (codec.format, &codec.dictionary[..]) {
            (ZSTD, dictionary @ [_, ..]) => ffi::zstd_with(dictionary, stream, out),
            (LZ4, dictionary @ [_, ..]) => ffi::lz4_with(dictionary, stream, out),
            _ => {
                let margin = self.margin(codec, stream, out.len())?;
                self.wrap(codec, stream, out.len(), margin);
                let context = match &mut self.context {
                    Some(context) => context,
                    none => none.insert(Decompressor::new(self.description)?),
                };
                context.decompress(&self.wrapped, out)
            }
        };
        filled.then_some(()).ok_or_else(damaged)
    }

    /// How far outside `stream` its codec might read. It fails if that might write out of bounds.
    fn margin(&self, codec: &StreamCodec, stream: &[u8], length: usize) -> Result<usize, Cause> {
        let (block, width) = (&self.description.block_shape, self.description.item_bytes);
        match codec.plug_in {
            NDLZ => {
                let sound = check_ndlz(stream, codec.setting, length);
                sound.map(|()| NDLZ_MARGIN).ok_or_else(damaged)
            }
            ZFP_ACCURACY..=ZFP_RATE => {
                require!(
                    length == self.description.block_bytes()
                        && matches!((block.len(), width), (1..=4, 4 | 8)),
                    "ZFP cannot have made blocks of {block:?}, with elements of {width} bytes"
                );
                // It reads cells of 4 on each axis, at up to 2.55 times their size, until all are full.
                let sides = block.iter().map(|side| side.next_multiple_of(4));
                let padded = sides.fold(width, usize::saturating_mul);
                require!(
                    padded <= MAX_PIECE_BYTES,
                    "ZFP's blocks of {padded} bytes are past the limit of {MAX_PIECE_BYTES}"
                );
                Ok(3 * padded + 64)
            }
            _ => Ok(0),
        }
    }

    /// Makes a chunk of one unfiltered block that holds `stream`, with `margin` bytes on each side.
    fn wrap(&mut self, codec: &StreamCodec, stream: &[u8], length: usize, margin: usize) {
        let word = |number: usize| (number as u32).to_le_bytes();
        let start = HEADER_BYTES + 4 + margin;
        let total = start + 4 + stream.len() + margin;
        let chunk = &mut self.wrapped;
        chunk.clear();
        chunk.extend([VERSION, 1, LONG_HEADER | UNSPLIT | codec.format << 5, 1]);
        chunk.extend([length, length, total].map(word).as_flattened());
        chunk.extend([0, 0, 0, 0, 0, 0, codec.plug_in, codec.setting]);
        chunk.resize(HEADER_BYTES, 0);
        chunk.extend(word(start));
        chunk.resize(start, 0);
        chunk.extend(word(stream.len()));
        chunk.extend(stream);
        chunk.resize(total, 0);
    }
}

fn damaged() -> Cause {
    Cause::contents("a block is damaged, and cannot be decompressed")
}

/// Fails unless an NDLZ stream expands to `length` bytes, and matches no rows past the end of a cell.
fn check_ndlz(mut stream: &[u8], cell: u8, length: usize) -> Option<()> {
    let start = stream.split_off(..9)?;
    let side = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| start[at + i])) as usize;
    let (height, width) = (side(1), side(5));
    if height.checked_mul(width)? != length {
        return None;
    }
    // Only cells of 8 have such tokens.
    if cell != 8 {
        return Some(());
    }
    for top in (0..height).step_by(8) {
        for left in (0..width).step_by(8) {
            let following = match stream.split_off_first()? {
                0 => (height - top).min(8) * (width - left).min(8),
                0x40 => 1,
                0xc0 => 2,
                0x88..=0x8e => 2 + 6 * 8,
                0xa8..=0xad => 2 + 5 * 8,
                _ => return None,
            };
            stream.split_off(..following)?;
        }
    }
    Some(())
}
