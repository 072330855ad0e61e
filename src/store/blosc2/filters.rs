//! Undoing a block's filters.
//!
//! The C library's own pipeline ignores a shuffle's setting, and garbles a delta that follows a
//! shuffle. Python-Blosc2 writes both.

use super::description::ArrayDescription;
use super::ffi;
use super::layout::{copy, touched};
use crate::store::Cause;
use crate::store::chunks::{shape_of, whole};
use crate::store::error::require;

// Filters by their numbers in a chunk's header.
const NONE: u8 = 0;
pub(super) const BYTE_SHUFFLE: u8 = 1;
pub(super) const BIT_SHUFFLE: u8 = 2;
pub(super) const DELTA: u8 = 3;
const TRUNCATE_FLOATS: u8 = 4;
const CELLS: u8 = 32;
const CELL_MEANS: u8 = 33;
const BYTE_DELTA: u8 = 35;
const TRUNCATE_INTEGERS: u8 = 36;

/// The filters that changed a chunk's blocks and can be undone, last first, each with a size.
pub(super) struct FilterChain(Vec<(u8, usize)>);

impl FilterChain {
    pub fn new(ids: &[u8], settings: &[u8], width: usize) -> Result<Self, Cause> {
        let mut steps = Vec::new();
        for (&id, &setting) in ids.iter().zip(settings).rev() {
            match (id, usize::from(setting)) {
                (NONE | TRUNCATE_FLOATS | TRUNCATE_INTEGERS, _) => {}
                (BYTE_SHUFFLE | BYTE_DELTA | CELLS | CELL_MEANS, size @ 1..) => {
                    steps.push((id, size))
                }
                (BYTE_SHUFFLE | BYTE_DELTA | BIT_SHUFFLE | DELTA, _) => steps.push((id, width)),
                _ => {
                    let reason = format!("filter {id} with the setting {setting} is not supported");
                    return Err(Cause::Contents(reason));
                }
            }
        }
        Ok(Self(steps))
    }

    pub fn has_delta(&self) -> bool {
        self.0.iter().any(|&(id, _)| id == DELTA)
    }

    /// Has `expand` fill in a filtered block, and leaves the original in `out`.
    ///
    /// `spare` is as long as `out`. `first` is the chunk's first block, unless this is it.
    pub fn undo(
        &self,
        out: &mut [u8],
        spare: &mut [u8],
        first: Option<&[u8]>,
        description: &ArrayDescription,
        expand: impl FnOnce(&mut [u8]) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let in_place = |id| matches!(id, DELTA | BYTE_DELTA);
        // Start in whichever buffer makes the last move end in `out`.
        let (mut from, mut to) = match self.0.iter().filter(|step| !in_place(step.0)).count() % 2 {
            0 => (out, spare),
            _ => (spare, out),
        };
        expand(from)?;
        for &(id, size) in &self.0 {
            match id {
                DELTA => undo_delta(from, size, first),
                BYTE_DELTA => undo_byte_delta(from, size),
                BYTE_SHUFFLE => ffi::unshuffle_bytes(size, from, to)?,
                BIT_SHUFFLE => ffi::unshuffle_bits(size, from, to)?,
                _ => undo_cells(size, description, from, to)?,
            }
            if !in_place(id) {
                (from, to) = (to, from);
            }
        }
        Ok(())
    }
}

/// The first block holds each word's XOR with the one before, and any other its XOR with the first.
fn undo_delta(bytes: &mut [u8], width: usize, first: Option<&[u8]>) {
    let word = match width {
        1 | 2 | 4 => width,
        _ if width.is_multiple_of(8) => 8,
        _ => 1,
    };
    let length = bytes.len() / word * word;
    match first {
        Some(first) => (0..length).for_each(|i| bytes[i] ^= first[i]),
        None => (word..length).for_each(|i| bytes[i] ^= bytes[i - word]),
    }
}

/// Each of the `planes` holds every byte's difference from the one before.
fn undo_byte_delta(bytes: &mut [u8], planes: usize) {
    let length = (bytes.len() / planes).max(1);
    for plane in bytes.chunks_exact_mut(length).take(planes) {
        for i in 1..length {
            plane[i] = plane[i].wrapping_add(plane[i - 1]);
        }
    }
}

/// The block was written out in cubes, with `side` elements on each axis.
fn undo_cells(
    side: usize,
    description: &ArrayDescription,
    mut from: &[u8],
    to: &mut [u8],
) -> Result<(), Cause> {
    let (block, width) = (&description.block_shape, description.item_bytes);
    require!(
        from.len() == description.block_bytes(),
        "its blocks are not of the shape {block:?}"
    );
    for cell in touched(&vec![side; block.len()], &whole(block))? {
        let shape = shape_of(&cell.in_chunk);
        let (bytes, rest) = from.split_at(shape.iter().product::<usize>() * width);
        copy(
            width,
            (bytes, &shape, &cell.in_chunk),
            (to, block, &cell.in_slice),
        );
        from = rest;
    }
    Ok(())
}
