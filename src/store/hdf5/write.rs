//! Making, replacing and changing data sets.

use hdf5_metno::dataset::FillTime;
use hdf5_metno::{self as h5, Group};

use super::dataset::Dataset;
use super::types::{COMPLEX_MARK, NumberKind, PARTS, datatype_of};
use super::{Complex, File, Number, Transfer, attributes, ffi, links};
use crate::store::chunks::largest_slab;
use crate::store::error::require;
use crate::store::hyperslab::SlabAxis;
use crate::store::{Cause, StoreError};
use crate::tensor_data::{TensorData, checked_size};

/// The most bytes in a chunk: the size of HDF5's cache for them, and far below its limit of 4 GiB.
const CHUNK_BYTES: usize = 1 << 20;

/// How a new data set is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    deflate: Option<u8>,
    complex: Option<Complex>,
}

impl WriteOptions {
    /// Real numbers, uncompressed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compresses at a level from 0 to 9, in chunks of at most 1 MiB.
    ///
    /// A scalar or an empty array can have no chunks, and is stored plain.
    pub fn deflate(mut self, level: u8) -> Self {
        self.deflate = Some(level);
        self
    }

    /// Takes the last axis, which must be 2 floats, as real and imaginary parts.
    pub fn complex(mut self, convention: Complex) -> Self {
        self.complex = Some(convention);
        self
    }

    fn check(self, kind: NumberKind, shape: &[usize]) -> Result<(), Cause> {
        checked_size(shape).map_err(Cause::contents)?;
        let level = self.deflate.unwrap_or(0);
        require!(level <= 9, "the deflate level {level} is not from 0 to 9");
        require!(
            self.complex.is_none()
                || (matches!(kind, NumberKind::Float(_)) && shape.last() == Some(&2)),
            "complex numbers need floats with a last axis of 2, not {kind} of shape {shape:?}"
        );
        Ok(())
    }
}

impl File {
    /// Writes `view` as the data set `name`, and makes any groups above it.
    ///
    /// A data set of that name is replaced, and its attributes go with it. The new one is written
    /// under another name and then relinked, so an error in writing it leaves the old one.
    ///
    /// # Errors
    ///
    /// If the name is a group's, the options do not suit the array, or the file cannot be written.
    pub fn write<T: Number>(
        &mut self,
        name: &str,
        view: &TensorData<T>,
        options: WriteOptions,
    ) -> Result<Transfer, StoreError> {
        self.change(name, |root| {
            options.check(T::KIND, view.shape())?;
            replace(root, name, |group, partial| {
                let dataset = create::<T>(group, partial, view.shape(), options)?;
                let copied = dataset.write_from(&dataset.select(None)?, view)?;
                // Chunks wait in a cache, and closing could not report a failure to write them.
                root.flush()?;
                Ok(Transfer {
                    copied,
                    converted: false,
                })
            })
        })
    }

    /// Like [`write`](Self::write) of zeros, but writes none: for an array that comes in slices.
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write), and if the shape is not legal.
    pub fn allocate<T: Number>(
        &mut self,
        name: &str,
        shape: &[usize],
        options: WriteOptions,
    ) -> Result<(), StoreError> {
        self.change(name, |root| {
            options.check(T::KIND, shape)?;
            replace(root, name, |group, partial| {
                create::<T>(group, partial, shape, options).map(drop)
            })
        })
    }

    /// Writes `view` over a hyperslab of the data set `name`.
    ///
    /// Everything is checked first, but the write is in place and **not atomic**: a full disk or a
    /// crash can leave some elements new and others old.
    ///
    /// # Errors
    ///
    /// Unless the data set holds exactly `T`, `slab` [fits](SlabAxis::fits) it, and each axis of
    /// `view` has `count * block` elements. Also if the file cannot be written.
    pub fn write_slice<T: Number>(
        &mut self,
        name: &str,
        slab: &[SlabAxis],
        view: &TensorData<T>,
    ) -> Result<Transfer, StoreError> {
        self.change(name, |root| {
            let dataset = Dataset::open(root, name)?;
            dataset.check(root)?;
            dataset.stored.require_exactly::<T>()?;
            let selection = dataset.select(Some(slab))?;
            selection.require_shape(view.shape())?;
            dataset.check_chunks(root, &selection)?;
            let copied = dataset.write_from(&selection, view)?;
            root.flush()?;
            Ok(Transfer {
                copied,
                converted: false,
            })
        })
    }
}

/// Has `make` write a data set under a spare name in the group of `path`, and then renames it.
fn replace<T>(
    root: &h5::File,
    path: &str,
    make: impl FnOnce(&Group, &str) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let mut parts = links::components(path)?;
    let name = parts.pop().ok_or(Cause::contents("it is the root group"))?;
    let group = links::make_groups(root, &parts)?;
    let taken = group.link_exists(name);
    require!(
        !taken || links::as_dataset(&ffi::open_object(&group, name)?).is_ok(),
        "it exists, and is not a data set"
    );
    let mut partial = format!("{name}.partial");
    while group.link_exists(&partial) {
        partial.push('_');
    }
    let result = make(&group, &partial).inspect_err(|_| {
        // It may never have been made, and the first error is the one to report.
        group.unlink(&partial).ok();
    })?;
    if taken {
        group.unlink(name)?;
    }
    group.relink(&partial, name)?;
    Ok(result)
}

fn create<T: Number>(
    group: &Group,
    name: &str,
    shape: &[usize],
    options: WriteOptions,
) -> Result<Dataset, Cause> {
    let (shape, datatype) = match options.complex {
        Some(Complex::Compound) => (&shape[..shape.len() - 1], datatype_of::<T>(&PARTS)?),
        _ => (shape, datatype_of::<T>(&[])?),
    };
    // Room may be reused, so what a slice leaves unwritten must be cleared.
    let builder = group.new_dataset_builder().fill_time(FillTime::Alloc);
    let builder = match options.deflate {
        Some(level) if !shape.is_empty() && !shape.contains(&0) => {
            let chunk = largest_slab(shape, CHUNK_BYTES / datatype.size());
            builder.chunk(chunk).deflate(level)
        }
        _ => builder.no_chunk(),
    };
    let handle = builder.empty_as(datatype).shape(shape).create(name)?;
    if options.complex == Some(Complex::LastAxis) {
        attributes::write_text(&handle, COMPLEX_MARK, "1")?;
    }
    Dataset::new(handle)
}
