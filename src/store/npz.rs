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
use super::npy_header::read_header;
use super::{Cause, StoreError, npy, replace_file};
use crate::nn::StateDict;
use crate::tensor::Tensor;
use crate::tensor_ops::Device;

/// Any archive may unpack to this many bytes.
const SURELY_SAFE_BYTES: u64 = 1 << 30;

/// Past that, it may unpack to this many times its own length.
const MAX_EXPANSION: u64 = 100;

/// Every array in a `.npz` file, stored or deflated.
///
/// # Errors
///
/// If the file cannot be read, is damaged, or holds anything that [`load_npy`](super::load_npy)
/// would refuse. Also if it would unpack to more than both 1 GiB and 100 times its own length.
pub fn load_npz(path: impl AsRef<Path>) -> Result<StateDict, StoreError> {
    on_file(path, |path| {
        let reader = Reader::open(path)?;
        let read = |name: &String| Ok((name.clone(), reader.read(name)?));
        reader.entries.keys().map(read).collect()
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

pub(super) struct Reader {
    archive: RefCell<ZipArchive<BufReader<File>>>,
    /// Each array's place in the archive.
    entries: BTreeMap<String, usize>,
    /// The array that was last read in part, and its name, so that further parts unpack nothing.
    unpacked: Cell<Option<(String, Tensor)>>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let (archive, mut entries) = (open(File::open(path)?)?, BTreeMap::new());
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(damaged)?;
            let file_name = entry.name().map_err(damaged)?;
            let name = file_name.strip_suffix(".npy").unwrap_or(&file_name);
            require!(
                entry.is_dir() || entries.insert(name.to_owned(), index).is_none(),
                "it has two arrays called {name:?}"
            );
        }
        Ok(Self {
            archive: archive.into(),
            entries,
            unpacked: Cell::new(None),
        })
    }

    fn read(&self, name: &str) -> Result<Tensor, Cause> {
        read_entry(&mut self.archive.borrow_mut(), self.entries[name])
            .map_err(|cause| cause.in_entry(name))
    }
}

impl Format for Reader {
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause> {
        let mut archive = self.archive.borrow_mut();
        let describe = |(name, &index): (&String, &usize)| {
            let header = read_header(&mut archive.by_index(index).map_err(damaged)?);
            Ok(header.map_err(|cause| cause.in_entry(name))?.describe(name))
        };
        self.entries.iter().map(describe).collect()
    }

    fn read_region(&self, name: &str, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        let kept = self.unpacked.take().filter(|(last, _)| last == name);
        let array = match kept {
            Some((_, array)) => array.to_device(Device::current().host()),
            None => self.read(name)?,
        };
        let part = view_of(&array, region);
        if part.size() == array.size() {
            return Ok(part.contiguous());
        }
        self.unpacked.set(Some((name.to_owned(), array)));
        Ok(copied(&part))
    }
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

fn read_entry(archive: &mut ZipArchive<impl Read + Seek>, index: usize) -> Result<Tensor, Cause> {
    // An entry's size is only a claim. Unpacking it to nowhere tests that, and its checksum too.
    let mut entry = archive.by_index(index).map_err(damaged)?;
    let claimed = entry.size();
    let held = io::copy(&mut entry.by_ref().take(claimed + 1), &mut io::sink())
        .map_err(|error| Cause::Contents(format!("it cannot be unpacked: {error}")))?;
    require!(
        claimed == held,
        "the archive claims {claimed} bytes for it, but it holds {held}"
    );
    drop(entry);
    npy::read(&mut archive.by_index(index).map_err(damaged)?, held)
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
