//! NumPy's `.npy` format: a header, and then one array's bytes.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::elements::{byte_count, encoding_of, read_tensor, write_tensor};
use super::error::{on_file, require};
use super::npy_header::{header_bytes, read_header};
use super::{Cause, StoreError, replace_file};
use crate::tensor::Tensor;

/// The array in a `.npy` file. One in Fortran's order keeps that layout, as a view.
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

/// Reads an array from `reader`, which is known to hold `length` bytes.
pub(super) fn read(reader: &mut dyn Read, length: u64) -> Result<Tensor, Cause> {
    let mut reader = reader.take(length);
    let mut header = read_header(&mut reader)?;
    let (claimed, held) = (byte_count(header.encoding, &header.shape)?, reader.limit());
    require!(
        claimed as u64 == held,
        "its header claims {claimed} bytes of elements, but it holds {held}"
    );
    if !header.fortran {
        return read_tensor(&mut reader, header.encoding, header.order, &header.shape);
    }
    // Column-major order is the row-major order of the array with its axes reversed.
    header.shape.reverse();
    let reversed = read_tensor(&mut reader, header.encoding, header.order, &header.shape)?;
    Ok(reversed.permute(Vec::from_iter((0..reversed.dims()).rev())))
}

pub(super) fn write(writer: &mut dyn Write, tensor: &Tensor) -> Result<(), Cause> {
    writer.write_all(&header_bytes(encoding_of(tensor.dtype()), tensor.shape()))?;
    write_tensor(writer, tensor)
}
