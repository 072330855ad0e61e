//! The `b2nd` metalayer, which makes a frame's chunks into an array.
//!
//! It is this list, in MessagePack with integers of fixed widths:
//!
//! ```text
//! [version, rank, shape, chunk shape, block shape, 0, NumPy's name for the type]
//! ```

use crate::store::Cause;
use crate::store::error::require;
use crate::tensor_data::checked_size;

/// The highest rank that Blosc2 allows.
const MAX_RANK: usize = 16;

pub(super) const INT32: u8 = 0xd2;
const INT64: u8 = 0xd3;
const STR32: u8 = 0xdb;
const ARRAY: u8 = 0x90;

/// An array as its file has it, where an item may be a complex number or a structure.
#[derive(Clone)]
pub(super) struct ArrayDescription {
    pub shape: Vec<usize>,
    pub chunk_shape: Vec<usize>,
    pub block_shape: Vec<usize>,
    pub type_name: String,
    pub item_bytes: usize,
}

impl ArrayDescription {
    pub fn parse(metalayer: &[u8], item_bytes: usize) -> Result<Self, Cause> {
        let mut fields = Fields(metalayer);
        let version = fields.take(2)?[1];
        require!(version == 0, "version {version} of b2nd is not supported");
        let rank = fields.take(1)?[0];
        let mut sides = |marker, width| -> Result<Vec<usize>, Cause> {
            fields.take(1)?;
            (0..rank).map(|_| fields.number(marker, width)).collect()
        };
        let (shape, chunk_shape) = (sides(INT64, 8)?, sides(INT32, 4)?);
        let block_shape = sides(INT32, 4)?;
        require!(
            fields.take(1).is_ok_and(|format| format == [0]),
            "its header does not give a NumPy type"
        );
        let length = fields.number(STR32, 4)?;
        let description = Self {
            shape,
            chunk_shape,
            block_shape,
            type_name: String::from_utf8_lossy(fields.take(length)?).into_owned(),
            item_bytes,
        };
        description.check()?;
        Ok(description)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let rank = self.shape.len() as u8;
        let mut bytes = vec![ARRAY + 7, 0, rank];
        for (sides, marker, width) in [
            (&self.shape, INT64, 8),
            (&self.chunk_shape, INT32, 4),
            (&self.block_shape, INT32, 4),
        ] {
            bytes.push(ARRAY + rank);
            for &side in sides {
                put_number(&mut bytes, marker, width, side);
            }
        }
        bytes.push(0);
        put_number(&mut bytes, STR32, 4, self.type_name.len());
        bytes.extend(self.type_name.as_bytes());
        bytes
    }

    /// Refuses shapes that the format cannot hold. After this, no size below can overflow.
    pub fn check(&self) -> Result<(), Cause> {
        let (shape, chunk, block) = (&self.shape, &self.chunk_shape, &self.block_shape);
        require!(
            shape.len() <= MAX_RANK,
            "a rank of {} is past Blosc2's limit of {MAX_RANK}",
            shape.len()
        );
        require!(self.item_bytes > 0, "its elements take 0 bytes");
        let size = checked_size(shape).map_err(Cause::contents)?;
        require!(
            size == 0 || !chunk.contains(&0) && !block.contains(&0),
            "chunks of {chunk:?} and blocks of {block:?} cannot cover the shape {shape:?}"
        );
        let padded = chunk.iter().zip(block).map(|(&chunk, &block)| {
            let side = chunk.max(1).checked_next_multiple_of(block.max(1));
            side.unwrap_or(usize::MAX)
        });
        let bytes = padded.fold(self.item_bytes, usize::saturating_mul);
        require!(
            i32::try_from(bytes).is_ok(),
            "chunks of {chunk:?} in blocks of {block:?} are past Blosc2's limit of 2 GiB"
        );
        require!(
            self.chunk_count().saturating_mul(bytes) < isize::MAX as usize,
            "the shape {shape:?} is too large for a file"
        );
        Ok(())
    }

    pub fn chunk_count(&self) -> usize {
        count(&self.shape, &self.chunk_shape)
    }

    pub fn block_bytes(&self) -> usize {
        self.block_shape.iter().product::<usize>() * self.item_bytes
    }

    /// Every chunk is padded to whole blocks, even at the array's edge.
    pub fn chunk_bytes(&self) -> usize {
        count(&self.chunk_shape, &self.block_shape) * self.block_bytes()
    }
}

fn count(shape: &[usize], piece: &[usize]) -> usize {
    let counts = crate::store::chunks::chunk_counts(shape, piece);
    counts.iter().product()
}

/// What is left to read of a header.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Cause> {
        let taken = self.0.split_off(..count);
        taken.ok_or_else(|| Cause::contents("its header is cut short"))
    }

    /// A big-endian number of `width` bytes that follows `marker`, and is not negative.
    pub fn number(&mut self, marker: u8, width: usize) -> Result<usize, Cause> {
        let bytes = self.take(1 + width)?;
        require!(
            bytes[0] == marker && bytes[1] < 0x80,
            "its header is damaged: {bytes:02x?} is not a size"
        );
        let number = (bytes[1..].iter()).fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        usize::try_from(number).map_err(Cause::contents)
    }
}

pub(super) fn put_number(bytes: &mut Vec<u8>, marker: u8, width: usize, number: usize) {
    bytes.push(marker);
    bytes.extend(&(number as u64).to_be_bytes()[8 - width..]);
}
