//! NumPy's `.npz` format: a zip archive of `.npy` files.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::chunks::{copied, view_of};
use super::error::{on_file, require};
use super::format::{ArrayInfo, Format};
use super::npy_header::{MAGIC, NpyHeader, read_header};
use super::{Cause, StoreError, npy, replace_file};
use crate::nn::StateDict;
use crate::tensor::Tensor;
use crate::tensor_ops::Device;

/// Any archive may unpack to this many bytes.
const SURELY_SAFE_BYTES: u64 = 1 << 30;

/// Past that, it may unpack to this many times its own length.
const MAX_EXPANSION: u64 = 100;

/// Every array of numbers in a `.npz` file, stored or deflated.
///
/// Arrays of text, objects, times or records are left out, as are members that are not arrays, such
/// as a `metadata.json`. An [`ArrayFile`](super::ArrayFile) lists those too.
///
/// # Errors
///
/// If the file cannot be read, is damaged, holds numbers that [`load_npy`](super::load_npy) would
/// refuse, or holds only what is left out. Also if it would unpack to more than both 1 GiB and 100
/// times its own length.
pub fn load_npz(path: impl AsRef<Path>) -> Result<StateDict, StoreError> {
    on_file(path, |path| {
        let (reader, mut tensors) = (NpzReader::open(path)?, StateDict::new());
        for name in reader.entries.keys() {
            // Checked first, so that a damaged header is not taken for one of text.
            let length = reader.checked_length(name)?;
            if !reader.header(name)?.is_not_numeric() {
                tensors.insert(name.clone(), reader.read(name, length)?);
            }
        }
        if tensors.is_empty()
            && let Some(ArrayInfo {
                name,
                unreadable: Some(reason),
                ..
            }) = reader.arrays()?.first()
        {
            return Err(Cause::contents(reason)
                .in_entry(name)
                .within("it has no array of numbers"));
        }
        Ok(tensors)
    })
}

/// Writes `tensors` as a `.npz` file, uncompressed, as `numpy.savez` does.
///
/// # Errors
///
/// If the file cannot be written.
pub fn save_npz(path: impl AsRef<Path>, tensors: &StateDict) -> Result<(), StoreError> {
    on_file(path, |path| write(path, tensors, CompressionMethod::Stored))
}

/// Writes `tensors` as a deflated `.npz` file, as `numpy.savez_compressed` does.
///
/// # Errors
///
/// If the file cannot be written, or would be so compressed that [`load_npz`] would refuse it.
pub fn save_npz_deflated(path: impl AsRef<Path>, tensors: &StateDict) -> Result<(), StoreError> {
    on_file(path, |path| {
        write(path, tensors, CompressionMethod::Deflated)
    })
}

pub(super) struct NpzReader {
    archive: RefCell<ZipArchive<BufReader<File>>>,
    /// Each array's place in the archive.
    entries: BTreeMap<String, usize>,
    /// The names of the members that are not arrays.
    others: Vec<String>,
    /// The array that was last read in part, and its name, so that further parts unpack nothing.
    unpacked: Cell<Option<(String, Tensor)>>,
}

impl NpzReader {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let mut archive = open(File::open(path)?)?;
        let (mut entries, mut others) = (BTreeMap::new(), Vec::new());
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(damaged)?;
            let file_name = entry.name().map_err(damaged)?.to_string();
            if entry.is_dir() {
                continue;
            }
            if !is_array(&mut archive, index, &file_name) {
                others.push(file_name);
                continue;
            }
            let name = file_name.strip_suffix(".npy").unwrap_or(&file_name);
            require!(
                entries.insert(name.to_owned(), index).is_none(),
                "it has two arrays called {name:?}"
            );
        }
        others.retain(|name| !entries.contains_key(name));
        Ok(Self {
            archive: archive.into(),
            entries,
            others,
            unpacked: Cell::new(None),
        })
    }

    /// Does `work` on an array's bytes, and names the array in any error.
    fn on_entry<T>(
        &self,
        name: &str,
        work: impl FnOnce(&mut dyn Read, u64) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let mut archive = self.archive.borrow_mut();
        let entry = archive.by_index(self.entries[name]).map_err(damaged);
        let result = entry.and_then(|mut entry| {
            let claimed = entry.size();
            work(&mut entry, claimed)
        });
        result.map_err(|cause| cause.in_entry(name))
    }

    /// An entry's size is only a claim. Unpacking it to nowhere tests that, and its checksum too.
    fn checked_length(&self, name: &str) -> Result<u64, Cause> {
        self.on_entry(name, |entry, claimed| {
            let held = io::copy(&mut entry.take(claimed + 1), &mut io::sink())
                .map_err(|error| Cause::Contents(format!("it cannot be unpacked: {error}")))?;
            require!(
                claimed == held,
                "the archive claims {claimed} bytes for it, but it holds {held}"
            );
            Ok(held)
        })
    }

    fn header(&self, name: &str) -> Result<NpyHeader, Cause> {
        self.on_entry(name, |entry, _| read_header(entry))
    }

    fn read(&self, name: &str, length: u64) -> Result<Tensor, Cause> {
        self.on_entry(name, |entry, _| npy::read(entry, length))
    }
}

impl Format for NpzReader {
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause> {
        let array = |name: &String| Ok(self.header(name)?.describe(name));
        let other = |name: &String| {
            Ok(ArrayInfo {
                name: name.clone(),
                shape: Vec::new(),
                stored_type: "file".to_owned(),
                unreadable: Some("it does not begin as a .npy file does".to_owned()),
            })
        };
        let arrays = self.entries.keys().map(array);
        arrays.chain(self.others.iter().map(other)).collect()
    }

    fn read_region(&self, name: &str, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        let kept = self.unpacked.take().filter(|(last, _)| last == name);
        let array = match kept {
            Some((_, array)) => array.to_device(Device::current().host()),
            None => self.read(name, self.checked_length(name)?)?,
        };
        let part = view_of(&array, region);
        if part.size() == array.size() {
            return Ok(part.contiguous());
        }
        self.unpacked.set(Some((name.to_owned(), array)));
        Ok(copied(&part))
    }
}

/// NumPy goes by how a member begins. One that is named as an array counts too, so that damage to
/// it is reported, unless it is among the notes that macOS adds to an archive.
fn is_array(archive: &mut ZipArchive<impl Read + Seek>, index: usize, file_name: &str) -> bool {
    let (mut start, last_part) = ([0; MAGIC.len()], file_name.rsplit('/').next());
    last_part.is_some_and(|name| name.ends_with(".npy") && !name.starts_with("._"))
        || (archive.by_index(index))
            .is_ok_and(|mut member| member.read_exact(&mut start).is_ok() && start == MAGIC)
}

/// The archive in `file`, unless it would unpack to more than the limit.
fn open(file: File) -> Result<ZipArchive<BufReader<File>>, Cause> {
    let length = file.metadata()?.len();
    let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut unpacked = 0_u64;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_data(index).map_err(damaged)?.size());
    }
    require!(
        unpacked <= SURELY_SAFE_BYTES.max(length.saturating_mul(MAX_EXPANSION)),
        "its {length} bytes would unpack to {unpacked}, and past 1 GiB the limit is \
         {MAX_EXPANSION} times its length: save it uncompressed"
    );
    Ok(archive)
}

fn damaged(error: ZipError) -> Cause {
    Cause::Contents(format!("it is cut short, or is not a .npz file: {error}"))
}

fn write(path: &Path, tensors: &StateDict, method: CompressionMethod) -> Result<(), Cause> {
    // As in NumPy's own archives, every entry has room for a size of 4 GiB or more.
    let options = SimpleFileOptions::default()
        .compression_method(method)
        .large_file(true);
    replace_file(path, |file| {
        let mut archive = ZipWriter::new(file);
        for (name, tensor) in tensors {
            // NumPy would cut the name short there.
            require!(!name.contains('\0'), "the name {name:?} has a NUL in it");
            (archive.start_file(format!("{name}.npy"), options)).map_err(io::Error::from)?;
            npy::write(&mut archive, tensor).map_err(|cause| cause.in_entry(name))?;
        }
        let file = archive.finish().map_err(io::Error::from)?;
        // Never leave a file that could not be loaded again.
        file.flush()?;
        open(file.get_ref().try_clone()?).map(drop)
    })
}
