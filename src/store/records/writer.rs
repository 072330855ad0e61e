//! Writing a `.beton` file, a sample at a time.

use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use super::header::{BetonHeader, FieldDescription, check_page_size};
use super::reader::in_sample;
use super::{Allocator, Field, RowLayout, Slot};
use crate::store::error::{on_file, require};
use crate::store::{Cause, StoreError, replace_file};

/// The smallest that FFCV itself writes.
pub(super) const DEFAULT_PAGE_SIZE: usize = 1 << 21;

/// Writes one field of the sample with a given number, to an entry and its blobs.
type Encode<'a> = Box<dyn FnMut(usize, &mut [u8], &mut Allocator) -> Result<(), Cause> + 'a>;

/// Writes a `.beton` file. See [the module](super) for an example.
///
/// Values are asked for and written a sample at a time. Only the rows and the allocation table,
/// of 24 bytes a blob, stay in memory.
#[must_use]
pub struct RecordWriter<'a> {
    samples: usize,
    page_size: usize,
    descriptions: Vec<Result<FieldDescription, Cause>>,
    slots: Vec<Slot>,
    encoders: Vec<Encode<'a>>,
}

impl<'a> RecordWriter<'a> {
    /// A writer of this many samples. The rows come before the blobs, so it must know from the start.
    pub fn new(samples: usize) -> Self {
        Self {
            samples,
            page_size: DEFAULT_PAGE_SIZE,
            descriptions: Vec::new(),
            slots: Vec::new(),
            encoders: Vec::new(),
        }
    }

    /// Sets the size of a page: a power of two up to 2 GiB, and 2 MiB by default. All of a sample's
    /// blobs must fit in one.
    pub fn page_size(mut self, bytes: usize) -> Self {
        self.page_size = bytes;
        self
    }

    /// Adds a field, with a name of up to 16 ASCII characters. `value_of` is called once for each
    /// sample, in order.
    pub fn field<F: Field + 'a>(
        mut self,
        name: &str,
        field: F,
        mut value_of: impl FnMut(usize) -> Result<F::Value, Cause> + 'a,
    ) -> Self {
        self.descriptions.push(FieldDescription::of(name, &field));
        self.slots.push(F::SLOT);
        let mut latest = None;
        self.encoders
            .push(Box::new(move |sample, entry, allocator| {
                let value = match latest.take() {
                    Some((number, value)) if number == sample => value,
                    _ => value_of(sample)?,
                };
                field.encode(&latest.insert((sample, value)).1, entry, allocator)
            }));
        self
    }

    /// Writes the file, whole or not at all.
    ///
    /// # Errors
    ///
    /// If a name, a value or the page size is not legal, there is no field, a value could not be
    /// had, or the file cannot be written.
    pub fn write(mut self, path: impl AsRef<Path>) -> Result<(), StoreError> {
        on_file(path, |path| {
            check_page_size(self.page_size)?;
            let header = BetonHeader {
                page_size: self.page_size as u32,
                samples: self.samples as u64,
                table: 0,
                fields: self.descriptions.drain(..).collect::<Result<_, _>>()?,
            };
            header.check()?;
            replace_file(path, |file| self.write_to(file, header))
        })
    }

    fn write_to(
        &mut self,
        file: &mut (impl Write + Seek),
        mut header: BetonHeader,
    ) -> Result<(), Cause> {
        let (layout, page_size) = (RowLayout::new(&self.slots), self.page_size as u64);
        let rows_size =
            (self.samples.checked_mul(layout.size)).filter(|&size| size as u64 <= 1 << 40);
        let too_many = || format!("the rows of {} samples are past 1 TiB", self.samples);
        let rows_size = rows_size.ok_or_else(|| Cause::Contents(too_many()))?;
        let rows_end = header.end() as u64 + rows_size as u64;

        let (mut rows, mut table) = (Vec::new(), Vec::new());
        // Where the next blob goes. What is skipped on the way there reads as zeros.
        let mut next = file.seek(SeekFrom::Start(rows_end.next_multiple_of(page_size)))?;
        for sample in 0..self.samples {
            rows.resize(rows.len() + layout.size, 0);
            let row = &mut rows[sample * layout.size..];
            let mut blobs = self.encode(sample, &header, &layout, row, next)?;
            if blobs.bytes().len() as u64 > page_size - next % page_size {
                next = file.seek(SeekFrom::Start(next.next_multiple_of(page_size)))?;
                blobs = self.encode(sample, &header, &layout, row, next)?;
            }
            let size = blobs.bytes().len() as u64;
            require!(
                size <= page_size,
                "sample {sample} has {size} bytes of blobs, and needs a page size above {page_size}"
            );
            file.write_all(blobs.bytes())?;
            next += size;
            for (pointer, size) in blobs.places {
                table.extend([sample as u64, pointer, size].map(u64::to_le_bytes));
            }
        }

        header.table = match table.is_empty() {
            true => rows_end,
            false => next.next_multiple_of(page_size),
        };
        file.seek(SeekFrom::Start(header.table))?;
        file.write_all(table.as_flattened())?;
        file.rewind()?;
        file.write_all(&header.to_bytes())?;
        Ok(file.write_all(&rows)?)
    }

    /// Fills a sample's row, and returns its blobs, which are to go at offset `start`.
    fn encode(
        &mut self,
        sample: usize,
        header: &BetonHeader,
        layout: &RowLayout,
        row: &mut [u8],
        start: u64,
    ) -> Result<Allocator, Cause> {
        let mut allocator = Allocator::new(start);
        row.fill(0);
        for (index, encode) in self.encoders.iter_mut().enumerate() {
            let entry = &mut row[layout.offsets[index]..][..self.slots[index].size];
            encode(sample, entry, &mut allocator)
                .map_err(|cause| in_sample(cause, &header.fields[index].name, sample))?;
        }
        Ok(allocator)
    }
}
