//! Reading a `.beton` file through a memory map.

use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;

use super::blobs::Allocation;
use super::header::{BetonHeader, CUSTOM, FieldDescription, type_name, u64_at};
use super::placement::{EntryPlace, place_fields};
use super::{Blobs, Field, Slot};
use crate::store::error::{on_file, require};
use crate::store::{Cause, StoreError};

/// An open `.beton` file. It is cheap to clone, and any number of threads may read it.
///
/// The file is mapped into memory, so nothing may write to it or shorten it while it is open.
/// Saving another under its name is safe, since that replaces the name and not the contents.
///
/// See [the module](super) for an example.
#[derive(Clone)]
pub struct Records(Arc<Mapped>);

struct Mapped {
    path: PathBuf,
    file: Mmap,
    header: BetonHeader,
    places: Vec<Option<EntryPlace>>,
    pages: Range<usize>,
    table: Vec<Allocation>,
}

impl Records {
    /// Opens a file, and checks its header and its allocation table. An entry is checked when it
    /// is read.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or is not of version 2.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::open_with(path, &[])
    }

    /// Opens a file, given the slots of the named custom fields. FFCV does not record them, and
    /// [`open`](Self::open) cannot always work them out.
    ///
    /// # Errors
    ///
    /// As for `open`, and if a name is not that of a custom field.
    pub fn open_with(path: impl AsRef<Path>, slots: &[(&str, Slot)]) -> Result<Self, StoreError> {
        on_file(path, |path| {
            let file = map(path)?;
            let mut header = BetonHeader::parse(&file)?;
            for &(name, slot) in slots {
                let index = position(&header, name)?;
                let field = &mut header.fields[index];
                require!(field.type_id == CUSTOM, "{name:?} is not a custom field");
                field.slot = Some(slot);
            }
            header.check()?;
            let table = read_table(&header, &file)?;
            let pages_end = header.table as usize;
            let (places, rows_end) = place_fields(&header, &file[..pages_end], &table)?;
            let records = Self(Arc::new(Mapped {
                path: path.to_owned(),
                file,
                header,
                places,
                pages: rows_end..pages_end,
                table,
            }));
            for blob in &records.0.table {
                records.blobs().get(blob.pointer, blob.size)?;
            }
            Ok(records)
        })
    }

    /// How many samples there are.
    pub fn len(&self) -> usize {
        self.0.header.samples as usize
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The fields' names, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields().iter().map(|field| field.name.as_str())
    }

    /// The values of the field called `name`, which is of type `F`.
    ///
    /// # Errors
    ///
    /// If there is no such field, it has another type, or its arguments are not valid.
    pub fn column<F: Field>(&self, name: &str) -> Result<Column<F>, StoreError> {
        on_file(self.path(), |_| {
            let entries = self.entries(name)?;
            let FieldDescription {
                type_id, arguments, ..
            } = entries.description();
            let (held, wanted) = (type_name(*type_id), type_name(F::TYPE_ID));
            require!(
                *type_id == F::TYPE_ID,
                "{name:?}: its type is {held}, not {wanted}"
            );
            let (held, wanted) = (entries.place.entry_size(), F::SLOT.size);
            require!(
                held == wanted,
                "{name:?}: its entries have {held} bytes, not {wanted}"
            );
            let field = F::from_arguments(arguments).map_err(|cause| cause.in_entry(name))?;
            Ok(Column { entries, field })
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.0.path
    }

    pub(super) fn fields(&self) -> &[FieldDescription] {
        &self.0.header.fields
    }

    pub(super) fn blobs(&self) -> Blobs<'_> {
        let Mapped { file, pages, .. } = &*self.0;
        Blobs::with_table(pages.start as u64, &file[pages.clone()], &self.0.table)
    }

    pub(super) fn entries(&self, name: &str) -> Result<Entries, Cause> {
        let index = position(&self.0.header, name)?;
        let place = self.0.places[index].clone().ok_or_else(|| {
            Cause::Contents(format!(
                "{name:?}: its place in a row depends on a custom field's slot, which the file \
                 does not record: give that to Records::open_with"
            ))
        })?;
        Ok(Entries {
            records: self.clone(),
            index,
            place,
        })
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records")
            .field("path", &self.path())
            .field("len", &self.len())
            .field("names", &Vec::from_iter(self.names()))
            .finish()
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Result<Mmap, Cause> {
    // Opening a pipe would wait for a writer.
    require!(path.metadata()?.is_file(), "it is not a regular file");
    let file = File::open(path)?;
    // SAFETY: The map is only read, and `Records` asks that nothing change the file meanwhile. This
    // library never does: it replaces a file by renaming another over it.
    Ok(unsafe { Mmap::map(&file) }?)
}

fn position(header: &BetonHeader, name: &str) -> Result<usize, Cause> {
    let names = || header.fields.iter().map(|field| &field.name);
    names().position(|known| known == name).ok_or_else(|| {
        let names = Vec::from_iter(names());
        Cause::Contents(format!("it has no field {name:?}, only {names:?}"))
    })
}

/// The allocation table, sorted.
fn read_table(header: &BetonHeader, file: &[u8]) -> Result<Vec<Allocation>, Cause> {
    let (start, length, samples) = (header.table, file.len(), header.samples);
    require!(
        (header.end() as u64..=length as u64).contains(&start),
        "it is cut short or unfinished: it has {length} bytes, and its allocation table is at {start}"
    );
    let (lines, rest) = file[start as usize..].as_chunks::<24>();
    let with_blobs = header
        .fields
        .iter()
        .filter_map(FieldDescription::pointer_offset);
    require!(
        rest.is_empty() && lines.len() as u64 >= samples.saturating_mul(with_blobs.count() as u64),
        "it is cut short: its allocation table does not list the blobs of {samples} samples"
    );
    let mut table = Vec::new();
    // The length is the file's own, which may be a hole that takes no room on disk.
    table
        .try_reserve_exact(lines.len())
        .map_err(Cause::contents)?;
    for line in lines {
        let [sample, pointer, size] = [0, 8, 16].map(|start| u64_at(line, start));
        require!(
            sample < samples,
            "its allocation table has a blob for sample {sample}, of {samples}"
        );
        table.push(Allocation {
            pointer,
            size,
            sample,
        });
    }
    table.sort_unstable();
    Ok(table)
}

/// One field's entries, whatever their type.
#[derive(Clone, Debug)]
pub(super) struct Entries {
    pub records: Records,
    index: usize,
    place: EntryPlace,
}

impl Entries {
    pub fn description(&self) -> &FieldDescription {
        &self.records.fields()[self.index]
    }

    /// Has `read` read a sample's entry, and names the field and the sample in any error.
    pub fn read<'a, T>(
        &'a self,
        sample: usize,
        read: impl FnOnce(&'a [u8], &Blobs<'a>) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let (name, len) = (&self.description().name, self.records.len());
        require!(
            sample < len,
            "{name:?}: there is no sample {sample} of {len}"
        );
        let entry = &self.records.0.file[self.place.entry(sample)];
        read(entry, &self.records.blobs()).map_err(|cause| in_sample(cause, name, sample))
    }

    /// Brings the entries of `samples` into the cache, with the first `bytes` of each one's blob.
    ///
    /// Decoding waits for memory twice a sample. In these short loops, the waits overlap.
    pub fn warm(&self, samples: &[usize], bytes: usize) {
        const LINE: usize = 64;
        let (file, len) = (&self.records.0.file[..], self.records.len());
        let entries = samples.iter().filter(|&&sample| sample < len);
        let entries = entries.map(|&sample| &file[self.place.entry(sample)]);
        let mut sum = entries.clone().fold(0, |sum, entry| sum ^ entry[0]);
        if let Some(offset) = self.description().pointer_offset() {
            for entry in entries {
                let blob = file
                    .get(u64_at(entry, offset) as usize..)
                    .unwrap_or_default();
                sum = (blob.iter().take(bytes).step_by(LINE)).fold(sum, |sum, byte| sum ^ byte);
            }
        }
        std::hint::black_box(sum);
    }
}

pub(super) fn in_sample(cause: Cause, name: &str, sample: usize) -> Cause {
    Cause::Contents(format!("{name:?} of sample {sample}: {cause}"))
}

/// One field of an open file, from [`Records::column`].
#[derive(Clone, Debug)]
pub struct Column<F> {
    entries: Entries,
    field: F,
}

impl<F: Field> Column<F> {
    /// The field, as its arguments describe it.
    pub fn field(&self) -> &F {
        &self.field
    }

    /// The value that `sample` has.
    ///
    /// # Errors
    ///
    /// If there is no such sample, or its value is damaged.
    pub fn get(&self, sample: usize) -> Result<F::Value, StoreError> {
        on_file(self.entries.records.path(), |_| {
            (self.entries).read(sample, |entry, blobs| self.field.decode(entry, blobs))
        })
    }
}
