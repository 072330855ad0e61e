//! A frame's header and trailer, as C-Blosc2's `README_CFRAME_FORMAT.rst` lays them out.

use super::config::Config;
use super::description::{ArrayDescription, Fields, INT32, put_number};
use super::ffi::{codec_id, filter_ids};
use super::medium::MediumSlice;
use crate::store::Cause;
use crate::store::error::require;

const MAGIC: &[u8] = b"\x9e\xa8b2frame\0";
const MAX_HEADER_BYTES: usize = 1 << 24;

// Where each field's marker is.
const HEADER_BYTES: usize = 0x0a;
const FRAME_BYTES: usize = 0x0f;
const FLAGS: usize = 0x18;
const ARRAY_BYTES: usize = 0x1d;
const STORED_BYTES: usize = 0x26;
const ITEM_BYTES: usize = 0x2f;
const METALAYERS: usize = 0x57;

/// The metalayers by which Python-Blosc2 marks an array whose elements are not in the file.
const STAND_INS: [&[u8]; 3] = [b"b2o", b"LazyArray", b"proxy-source"];

/// A trailer with no metalayers and no fingerprint.
pub(super) const EMPTY_TRAILER: &[u8; 35] =
    b"\x94\x01\x93\xcd\0\x06\xde\0\0\xdc\0\0\xce\0\0\0\x23\xd8\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

pub(super) struct FrameHeader {
    /// All of it, so that rewriting it keeps what is not understood here.
    bytes: Vec<u8>,
    pub frame_bytes: u64,
    /// How many bytes the compressed chunks take.
    pub stored_bytes: u64,
    /// Whether each chunk is a file of its own.
    pub sparse: bool,
}

impl FrameHeader {
    pub fn new(description: &ArrayDescription, config: &Config) -> Self {
        let (codec, chunk_bytes) = (codec_id(config.codec), description.chunk_bytes());
        let mut bytes = MAGIC.to_vec();
        put_number(&mut bytes, INT32, 4, 0);
        put_number(&mut bytes, 0xcf, 8, 0);
        // Version 2 with 64-bit offsets; contiguous; the codec; blocks split as the library chooses.
        bytes.extend([0xa4, 0x12, 0, config.level << 4 | codec, 2]);
        put_number(&mut bytes, 0xd3, 8, description.chunk_count() * chunk_bytes);
        put_number(&mut bytes, 0xd3, 8, 0);
        let block_bytes = description.block_bytes();
        for size in [description.item_bytes, block_bytes, chunk_bytes] {
            put_number(&mut bytes, INT32, 4, size);
        }
        // One thread each way; nothing in the trailer; six slots for filters.
        bytes.extend(b"\xd1\0\x01\xd1\0\x01\xc2\xd8\x06");
        bytes.extend(filter_ids(&config.filters));
        bytes.push(codec);
        bytes.resize(METALAYERS, 0);
        // A map from the one metalayer's name to its offset, and then a list of its contents.
        bytes.extend(b"\x93\xcd\0\x11\xde\0\x01\xa4b2nd\xd2\0\0\0\x6b\xdc\0\x01");
        let metalayer = description.to_bytes();
        put_number(&mut bytes, 0xc6, 4, metalayer.len());
        bytes.extend(metalayer);
        let length = (bytes.len() as u32).to_be_bytes();
        bytes[HEADER_BYTES + 1..][..4].copy_from_slice(&length);
        Self {
            bytes,
            frame_bytes: 0,
            stored_bytes: 0,
            sparse: false,
        }
    }

    pub fn read(frame: &MediumSlice) -> Result<(Self, ArrayDescription), Cause> {
        let start = frame.read(0, frame.length().min(METALAYERS as u64) as usize)?;
        require!(
            start.starts_with(MAGIC),
            "it does not begin as a Blosc2 frame does"
        );
        require!(start.len() == METALAYERS, "its header is cut short");
        let number = |at: usize, marker, width| Fields(&start[at..]).number(marker, width);
        let (length, frame_bytes) = (
            number(HEADER_BYTES, INT32, 4)?,
            number(FRAME_BYTES, 0xcf, 8)?,
        );
        require!(
            frame_bytes as u64 <= frame.length(),
            "it is cut short: its header claims {frame_bytes} bytes, but it holds {}",
            frame.length()
        );
        require!(
            (METALAYERS..=MAX_HEADER_BYTES).contains(&length),
            "its header claims {length} bytes, outside the limits of {METALAYERS} and {MAX_HEADER_BYTES}"
        );
        let (format, kind) = (start[FLAGS + 1], start[FLAGS + 2]);
        require!(
            format & 0x0f <= 3 && format & 0x30 == 0x10 && kind <= 1,
            "a frame of format {format:#x} and kind {kind} is not supported"
        );
        let bytes = frame.read(0, length)?;
        let description =
            ArrayDescription::parse(b2nd_metalayer(&bytes)?, number(ITEM_BYTES, INT32, 4)?)?;
        let claimed = number(ARRAY_BYTES, 0xd3, 8)?;
        let needed = description.chunk_count() * description.chunk_bytes();
        require!(
            claimed == needed,
            "its shapes need {needed} bytes of chunks, but its header claims {claimed}"
        );
        let header = Self {
            bytes,
            frame_bytes: frame_bytes as u64,
            stored_bytes: number(STORED_BYTES, 0xd3, 8)? as u64,
            sparse: kind == 1,
        };
        Ok((header, description))
    }

    pub fn length(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// The header, with the sizes as they now are.
    pub fn updated(&mut self) -> &[u8] {
        for (at, size) in [
            (FRAME_BYTES, self.frame_bytes),
            (STORED_BYTES, self.stored_bytes),
        ] {
            self.bytes[at + 1..][..8].copy_from_slice(&size.to_be_bytes());
        }
        &self.bytes
    }
}

fn b2nd_metalayer(header: &[u8]) -> Result<&[u8], Cause> {
    let (mut fields, mut found) = (Fields(&header[METALAYERS..]), None);
    fields.take(4)?;
    for _ in 0..fields.number(0xde, 2)? {
        let length = fields.take(1)?[0] & 0x1f;
        let (name, offset) = (fields.take(length.into())?, fields.number(INT32, 4)?);
        require!(
            !STAND_INS.contains(&name),
            "it holds one of Python's lazy expressions or proxies, and not an array's elements"
        );
        if name == b"b2nd" {
            found = Some(offset);
        }
    }
    let reason = "it has no b2nd metalayer, so it is a plain super-chunk (SChunk) and not an array";
    let mut fields = Fields(header);
    fields.take(found.ok_or_else(|| Cause::contents(reason))?)?;
    let length = fields.number(0xc6, 4)?;
    fields.take(length)
}

/// The trailer of `frame`, which gives its own length just before a fingerprint of 18 bytes.
pub(super) fn trailer<'a>(frame: &MediumSlice<'a>) -> Result<MediumSlice<'a>, Cause> {
    let damaged = |_| Cause::contents("its trailer is damaged");
    let end = frame.read(frame.length().saturating_sub(23), 23)?;
    let length = Fields(&end).number(0xce, 4).map_err(damaged)? as u64;
    let trailer = frame.part(frame.length().saturating_sub(length), length);
    let trailer = trailer.map_err(damaged)?;
    require!(
        length >= 23 && trailer.read(0, 1)? == EMPTY_TRAILER[..1],
        "its trailer is damaged"
    );
    Ok(trailer)
}
