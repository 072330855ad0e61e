//! What a data set claims to be, checked against its file.

use hdf5_metno::dataset::Layout;
use hdf5_metno::filters::Filter;
use hdf5_metno::{self as h5, Dataspace};

use super::types::{COMPLEX_MARK, Complex, NumberKind, PARTS, StoredType};
use super::{File, ffi, links};
use crate::store::error::require;
use crate::store::hyperslab::SlabAxis;
use crate::store::{Cause, StoreError};
use crate::tensor_data::checked_size;
use crate::tensor_ops::DType;

/// One read may need this many bytes, whatever the file.
const SURELY_SAFE_BYTES: u64 = 1 << 30;

/// Past that, it may need this many times the file's length.
const MAX_EXPANSION: u64 = 100;

/// One read may span this many chunks, whatever the file. HDF5 takes kilobytes of memory for each,
/// even if it was never written.
const SURELY_SAFE_CHUNKS: u64 = 100_000;

/// Past that, it may span one chunk for this many bytes of the file.
const BYTES_PER_CHUNK: u64 = 32;

/// What a file says of a data set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatasetInfo {
    /// Its shape in memory, so a complex one's ends in 2. A null data space has the shape `[0]`.
    pub shape: Vec<usize>,
    /// Each element's type in the file, such as `f16`, `complex f64` or `text`.
    pub stored_type: String,
    /// What a tensor would hold its elements as, if they are numbers.
    pub dtype: Option<DType>,
    /// How it holds complex numbers, if it does.
    pub complex: Option<Complex>,
    /// The shape of its chunks in the file, if it has any.
    pub chunk: Option<Vec<usize>>,
}

impl File {
    /// Describes the data set `name`, without reading its elements.
    ///
    /// # Errors
    ///
    /// If there is no such data set, or its header is damaged.
    pub fn info(&self, name: &str) -> Result<DatasetInfo, StoreError> {
        self.on_object(name, || Ok(Dataset::open(&self.root, name)?.info))
    }
}

/// Refuses to make room for far more than `file` could hold.
pub(super) fn check_room(file: &h5::File, bytes: u64) -> Result<(), Cause> {
    let length = file.size();
    require!(
        bytes <= SURELY_SAFE_BYTES.max(length.saturating_mul(MAX_EXPANSION)),
        "it would take {bytes} bytes of memory, and past 1 GiB the limit is {MAX_EXPANSION} times \
         the file's {length}"
    );
    Ok(())
}

/// The bytes in an array of `shape`, or the most that a u64 can count.
pub(super) fn bytes_in(shape: &[usize], element: usize) -> u64 {
    (shape.iter()).fold(element as u64, |bytes, &size| {
        bytes.saturating_mul(size as u64)
    })
}

/// The shape in memory of a data set or an attribute.
pub(super) fn shape_of(space: &Dataspace, stored: StoredType) -> Vec<usize> {
    let mut shape = if space.is_null() {
        vec![0]
    } else {
        space.shape()
    };
    if let StoredType::Pair(_) = stored {
        shape.push(PARTS.len());
    }
    shape
}

pub(super) struct Dataset {
    pub handle: h5::Dataset,
    pub stored: StoredType,
    pub info: DatasetInfo,
}

/// A hyperslab that fits its data set.
pub(super) struct Selection {
    /// The shape in memory of what it picks.
    pub shape: Vec<usize>,
    /// The picks along the file's own axes.
    pub axes: Vec<SlabAxis>,
    /// The picked members of a complex compound, which stand for the last axis in memory.
    pub parts: Vec<&'static str>,
}

impl Dataset {
    pub fn open(root: &h5::File, name: &str) -> Result<Self, Cause> {
        Self::new(links::as_dataset(&links::open(root, name)?)?)
    }

    pub fn new(handle: h5::Dataset) -> Result<Self, Cause> {
        let creation = handle.create_plist()?;
        // Even to ask the shape of a virtual one may open other files.
        require!(
            creation.get_layout()? != Layout::Virtual && creation.get_external()?.is_empty(),
            "its elements are kept elsewhere, and other files are not opened"
        );
        let stored = StoredType::of(&handle.dtype()?)?;
        let shape = shape_of(&handle.space()?, stored);
        let (complex, stored_type) = match stored {
            StoredType::Pair(kind) => (Some(Complex::Compound), format!("complex {kind}")),
            StoredType::Real(kind @ NumberKind::Float(_))
                if shape.last() == Some(&2) && ffi::has_attribute(&handle, COMPLEX_MARK)? =>
            {
                (Some(Complex::LastAxis), format!("complex {kind}"))
            }
            StoredType::Real(kind) => (None, kind.to_string()),
            StoredType::Other(what) => (None, what.to_owned()),
        };
        let info = DatasetInfo {
            shape,
            stored_type,
            dtype: stored.kind().ok().map(NumberKind::dtype),
            complex,
            chunk: creation.get_chunk()?,
        };
        Ok(Self {
            handle,
            stored,
            info,
        })
    }

    /// Checks that it holds numbers that can be decoded, and that the file has room for them.
    pub fn check(&self, file: &h5::File) -> Result<(), Cause> {
        self.stored.kind()?;
        checked_size(&self.info.shape).map_err(Cause::contents)?;
        let (space, element) = (self.handle.space()?, self.handle.dtype()?.size());
        let (shape, maximum) = (space.shape(), space.maxdims());
        let within = |sizes: &[usize]| {
            (sizes.iter().zip(&maximum)).all(|(&size, most)| most.is_none_or(|most| size <= most))
        };
        require!(
            within(&shape),
            "its shape {shape:?} is past its own maximum"
        );
        if let Some(chunk) = &self.info.chunk {
            // HDF5 would read as much as a chunk claims, however little it unpacks to.
            let fits = within(chunk) || shape.contains(&0);
            require!(
                fits && chunk.len() == shape.len() && !chunk.contains(&0),
                "its chunks of {chunk:?} do not suit its shape {shape:?}"
            );
            for (number, name) in ffi::filters(&self.handle.create_plist()?)? {
                require!(
                    Filter::get_info(number).decode_enabled,
                    "it needs the filter {name:?}, number {number}, which is not installed"
                );
            }
            return check_room(file, bytes_in(chunk, element));
        }
        // One that was never written takes no room, and reads as its fill value.
        let (held, length) = (self.handle.storage_size(), file.size());
        if space.size() > 0 && (held > 0 || self.handle.layout() == Layout::Compact) {
            let claimed = bytes_in(&shape, element);
            let end = held.saturating_add(self.handle.offset().unwrap_or(0));
            require!(
                claimed <= held && end <= length,
                "it claims {claimed} bytes of elements, which the file does not hold"
            );
        }
        Ok(())
    }

    /// Checks `slab`, which has a pick for each axis in memory. `None` picks everything.
    pub fn select(&self, slab: Option<&[SlabAxis]>) -> Result<Selection, Cause> {
        let whole = &self.info.shape;
        let mut axes = match slab {
            Some(slab) => slab.to_vec(),
            None => Vec::from_iter(whole.iter().map(|&size| SlabAxis::from(0..size))),
        };
        require!(
            axes.len() == whole.len(),
            "the hyperslab has {} axes, but the shape is {whole:?}",
            axes.len()
        );
        for (number, (axis, &extent)) in axes.iter().zip(whole).enumerate() {
            require!(
                slab.is_none() || axis.fits(extent),
                "{axis:?} does not fit axis {number} of {whole:?}"
            );
        }
        let shape = Vec::from_iter(axes.iter().map(|axis| axis.count * axis.block));
        let parts = match self.stored {
            StoredType::Pair(_) => {
                let first = axes.pop().map_or(0, |axis| axis.offset);
                let parts = PARTS.into_iter().skip(first);
                parts.take(shape[axes.len()]).collect()
            }
            _ => Vec::new(),
        };
        Ok(Selection { shape, axes, parts })
    }

    /// Refuses a selection whose bounds take in more chunks than the limit.
    pub fn check_chunks(&self, file: &h5::File, selection: &Selection) -> Result<(), Cause> {
        if selection.shape.contains(&0) {
            return Ok(());
        }
        let chunk = self.info.chunk.iter().flatten();
        let spanned = (selection.axes.iter().zip(chunk)).map(|(axis, size)| {
            let last = axis.offset + (axis.count - 1) * axis.stride + axis.block - 1;
            (last / size - axis.offset / size + 1) as u64
        });
        let count = spanned.fold(1, u64::saturating_mul);
        let limit = SURELY_SAFE_CHUNKS.max(file.size() / BYTES_PER_CHUNK);
        require!(
            count <= limit,
            "this would span {count} chunks, and the limit for this file is {limit}"
        );
        Ok(())
    }
}
