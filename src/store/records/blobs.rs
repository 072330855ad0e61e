//! The values that do not fit in a row: where they are put, and how they are found again.

use crate::store::Cause;

/// A line of the allocation table, which lists every blob in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Allocation {
    pub pointer: u64,
    pub size: u64,
    pub sample: u64,
}

/// Gives one sample's blobs their places in a file.
#[derive(Debug)]
pub struct Allocator {
    start: u64,
    bytes: Vec<u8>,
    /// Each blob's pointer and size.
    pub(super) places: Vec<(u64, u64)>,
}

impl Allocator {
    /// An allocator whose first blob will be at offset `start` of the file.
    pub fn new(start: u64) -> Self {
        Self {
            start,
            bytes: Vec::new(),
            places: Vec::new(),
        }
    }

    /// Keeps a copy of `blob`, and returns a pointer to it: its offset in the file.
    pub fn store(&mut self, blob: &[u8]) -> u64 {
        let pointer = self.start + self.bytes.len() as u64;
        self.places.push((pointer, blob.len() as u64));
        // FFCV looks a size up by its pointer, so even an empty blob needs a place of its own.
        self.bytes.extend(if blob.is_empty() { &[0] } else { blob });
        pointer
    }

    /// All that has been stored, as the file will hold it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// The part of a file that holds blobs.
#[derive(Clone, Copy)]
pub struct Blobs<'a> {
    start: u64,
    bytes: &'a [u8],
    /// Sorted.
    table: &'a [Allocation],
}

impl<'a> Blobs<'a> {
    /// The `bytes` that a file holds from offset `start` on.
    pub fn new(start: u64, bytes: &'a [u8]) -> Self {
        Self::with_table(start, bytes, &[])
    }

    pub(super) fn with_table(start: u64, bytes: &'a [u8], table: &'a [Allocation]) -> Self {
        Self {
            start,
            bytes,
            table,
        }
    }

    /// The `size` bytes at offset `pointer` of the file, where `self.bytes[0]` is at offset
    /// `self.start`. They are borrowed, and not copied. A size of 0 gives an empty slice, whatever
    /// the pointer.
    ///
    /// # Errors
    ///
    /// [`Cause::Contents`], with both numbers in its message, if any of the bytes is outside
    /// `self.bytes`. The numbers come from a file, so no values of them may cause a panic.
    pub fn get(&self, pointer: u64, size: u64) -> Result<&'a [u8], Cause> {
        let find = || {
            let first = usize::try_from(pointer.checked_sub(self.start)?).ok()?;
            self.bytes.get(first..)?.get(..usize::try_from(size).ok()?)
        };
        match find() {
            Some(blob) => Ok(blob),
            None if size == 0 => Ok(&[]),
            None => Err(Cause::Contents(format!(
                "the blob of {size} bytes at {pointer} is outside the file's pages"
            ))),
        }
    }

    /// The blob at `pointer`, at the size that the file's allocation table gives it.
    ///
    /// # Errors
    ///
    /// If the table lists no such blob. Those made by [`new`](Self::new) have no table.
    pub fn listed(&self, pointer: u64) -> Result<&'a [u8], Cause> {
        // FFCV gives an empty blob the next one's pointer, so take the last and largest.
        let after = self.table.partition_point(|blob| blob.pointer <= pointer);
        match self.table[..after].last() {
            Some(blob) if blob.pointer == pointer => self.get(pointer, blob.size),
            _ => Err(Cause::Contents(format!(
                "the allocation table has no blob at {pointer}"
            ))),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }
}
