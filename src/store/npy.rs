//! NumPy's `.npy` format: a header, and then one array's bytes.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use super::elements::{byte_count, encoding_of, read_tensor, write_tensor};
use super::error::{on_file, require};
use super::format::{ArrayInfo, Format};
use super::npy_header::{NpyHeader, header_bytes, read_header};
use super::region::Extent;
use super::{Cause, StoreError, replace_file};
use crate::tensor::Tensor;

/// The array in a `.npy` file. One in Fortran's order keeps that layout, as a view, and a
/// complex one gains a last axis of 2. As in NumPy, whatever follows the array is ignored.
///
/// # Errors
///
/// If the file cannot be read, is damaged, or holds a type or rank that a tensor cannot have.
pub fn load_npy(path: impl AsRef<Path>) -> Result<Tensor, StoreError> {
    on_file(path, |path| {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        read(&mut file, length)
    })
}

/// Writes `tensor` as a `.npy` file. Unlike NumPy, this adds no extension to `path`.
///
/// # Errors
///
/// If the file cannot be written.
pub fn save_npy(path: impl AsRef<Path>, tensor: &Tensor) -> Result<(), StoreError> {
    on_file(path, |path| replace_file(path, |file| write(file, tensor)))
}

/// An open file whose header is known to claim no more bytes than follow it.
pub(super) struct NpyReader {
    file: File,
    header: NpyHeader,
    data_start: u64,
}

impl NpyReader {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let mut file = File::open(path)?;
        let header = read_header(&mut file)?;
        let data_start = file.stream_position()?;
        check_length(&header, file.metadata()?.len().saturating_sub(data_start))?;
        Ok(Self {
            file,
            header,
            data_start,
        })
    }
}

impl Format for NpyReader {
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause> {
        Ok(vec![self.header.describe("array")])
    }

    fn read_region(&self, _: &str, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        let (header, (order, encoding)) = (&self.header, self.header.number()?);
        let extent = Extent {
            file: &self.file,
            start: self.data_start,
            encoding,
            order,
            shape: &as_stored(header, header.tensor_shape()),
        };
        Ok(as_meant(
            header,
            extent.read(&as_stored(header, region.into()))?,
        ))
    }
}

/// Reads an array from `reader`, which is known to hold `length` bytes.
pub(super) fn read(reader: &mut dyn Read, length: u64) -> Result<Tensor, Cause> {
    let mut reader = reader.take(length);
    let header = read_header(&mut reader)?;
    check_length(&header, reader.limit())?;
    let ((order, encoding), shape) = (header.number()?, as_stored(&header, header.tensor_shape()));
    Ok(as_meant(
        &header,
        read_tensor(&mut reader, encoding, order, &shape)?,
    ))
}

fn check_length(header: &NpyHeader, held: u64) -> Result<(), Cause> {
    let claimed = byte_count(header.number()?.1, &header.tensor_shape())?;
    require!(
        claimed as u64 <= held,
        "its header claims {claimed} bytes of elements, but it holds {held}"
    );
    Ok(())
}

/// Column-major order is the row-major order of the array with its axes reversed. The two parts of
/// a complex number stay last.
fn as_stored<T>(header: &NpyHeader, mut axes: Vec<T>) -> Vec<T> {
    if header.fortran {
        axes[..header.shape.len()].reverse();
    }
    axes
}

fn as_meant(header: &NpyHeader, stored: Tensor) -> Tensor {
    match header.fortran {
        true => stored.permute(as_stored(header, Vec::from_iter(0..stored.dims()))),
        false => stored,
    }
}

pub(super) fn write(writer: &mut dyn Write, tensor: &Tensor) -> Result<(), Cause> {
    writer.write_all(&header_bytes(encoding_of(tensor.dtype()), tensor.shape()))?;
    write_tensor(writer, tensor)
}
