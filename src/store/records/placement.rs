//! Finding each field's entries in a file, even beside a custom field whose slot is not known.
//!
//! FFCV records nothing of such a slot, yet the size of a row depends on it. So every slot is tried,
//! and those that the rest of the file contradicts are ruled out. A field can be read if all that
//! remain put it in the same place.

use std::ops::Range;

use super::blobs::Allocation;
use super::header::{BetonHeader, MAX_ENTRY_BYTES, u64_at};
use super::{RowLayout, Slot};
use crate::store::Cause;
use crate::store::error::require;

/// About how many samples a layout is tested on.
const PROBES: usize = 64;

/// The search takes time for each field, so it is not made among more than these.
const MAX_SEARCHED_FIELDS: usize = 64;

/// Where one field's entries are in the file.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct EntryPlace {
    first: Range<usize>,
    row_size: usize,
}

impl EntryPlace {
    pub fn entry(&self, sample: usize) -> Range<usize> {
        let shift = sample * self.row_size;
        self.first.start + shift..self.first.end + shift
    }

    pub fn entry_size(&self) -> usize {
        self.first.len()
    }
}

/// Each field's place, if it is certain, and an offset that no blob is before.
///
/// `file` stops where its allocation table starts.
pub(super) fn place_fields(
    header: &BetonHeader,
    file: &[u8],
    table: &[Allocation],
) -> Result<(Vec<Option<EntryPlace>>, usize), Cause> {
    // An unknown slot is at least one byte, so these rows must fit whatever it is.
    let least = TrialRows::new(header, Slot::new(1, 1));
    let end = least.end(file).ok_or_else(|| {
        Cause::Contents(format!(
            "it has no room for the rows of its {} samples",
            header.samples
        ))
    })?;
    let count = header.fields.len();
    let unknown = header.fields.iter().filter(|field| field.slot.is_none());
    let possible = match unknown.count() {
        0 => {
            require!(
                least.meet_pages(file, table),
                "its pages are not where the rows of its {} samples end",
                header.samples
            );
            vec![least]
        }
        1 if count <= MAX_SEARCHED_FIELDS => search(header, file, table),
        _ => Vec::new(),
    };
    let agreed = |field| {
        let place = possible.first()?.place(field);
        (possible.iter().all(|rows| rows.place(field) == place)).then_some(place)
    };
    Ok(((0..count).map(agreed).collect(), end))
}

fn search<'a>(header: &'a BetonHeader, file: &[u8], table: &[Allocation]) -> Vec<TrialRows<'a>> {
    let filled = table.iter().filter(|blob| blob.size > 0);
    let probes = Vec::from_iter(filled.step_by(table.len() / PROBES + 1));
    let slots = [1, 2, 4, 8, 16].into_iter().flat_map(|alignment| {
        let sizes = (alignment..=MAX_ENTRY_BYTES).step_by(alignment);
        sizes.map(move |size| Slot::new(size, alignment))
    });
    slots
        .map(|slot| TrialRows::new(header, slot))
        .filter(|rows| rows.meet_pages(file, table))
        .filter(|rows| probes.iter().all(|blob| rows.explain(blob, file, table)))
        .collect()
}

/// The rows as they would be, if each unknown slot were some given one.
struct TrialRows<'a> {
    header: &'a BetonHeader,
    slots: Vec<Slot>,
    layout: RowLayout,
}

impl<'a> TrialRows<'a> {
    fn new(header: &'a BetonHeader, guess: Slot) -> Self {
        let slots = header
            .fields
            .iter()
            .map(|field| field.slot.unwrap_or(guess));
        let slots = Vec::from_iter(slots);
        let layout = RowLayout::new(&slots);
        Self {
            header,
            slots,
            layout,
        }
    }

    fn place(&self, field: usize) -> EntryPlace {
        let start = self.header.end() + self.layout.offsets[field];
        EntryPlace {
            first: start..start + self.slots[field].size,
            row_size: self.layout.size,
        }
    }

    /// Where they end, if that is within `file`.
    fn end(&self, file: &[u8]) -> Option<usize> {
        let samples = usize::try_from(self.header.samples).ok()?;
        let size = samples.checked_mul(self.layout.size)?;
        (size.checked_add(self.header.end())).filter(|&end| end <= file.len())
    }

    /// Whether the first blob starts the next page, or, if there are no pages, the table follows.
    fn meet_pages(&self, file: &[u8], table: &[Allocation]) -> bool {
        let page_size = u64::from(self.header.page_size);
        let page_of = |blob: &Allocation| blob.pointer / page_size;
        self.end(file).is_some_and(|end| {
            match table.iter().find(|blob| blob.size > 0) {
                Some(first) => page_of(first) == (end as u64).div_ceil(page_size),
                // Even an empty blob may have been given a page.
                None => end == file.len() || !table.is_empty(),
            }
        })
    }

    /// Whether the row of `blob`'s sample points to it, and to nothing of another sample's.
    fn explain(&self, blob: &Allocation, file: &[u8], table: &[Allocation]) -> bool {
        let start = self.header.end() + blob.sample as usize * self.layout.size;
        let row = &file[start..][..self.layout.size];
        let is_own = |pointer| {
            let sharing = &table[table.partition_point(|other| other.pointer < pointer)..];
            let key = |other: &Allocation| other.pointer == pointer;
            (sharing.iter().take_while(|other| key(other)).take(PROBES))
                .any(|other| other.sample == blob.sample)
        };
        let fields = self.header.fields.iter().zip(&self.layout.offsets);
        let mut known = fields.filter_map(|(field, at)| Some(at + field.pointer_offset()?));
        let pointer = blob.pointer.to_le_bytes();
        known.all(|at| is_own(u64_at(row, at))) && row.windows(8).any(|bytes| bytes == pointer)
    }
}
