//! The IDX format, in which MNIST and its relatives come.
//!
//! A file is two zero bytes, a byte for the element type, a byte for the rank, each size as a
//! big-endian 32-bit number, and then the elements in row-major order.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::DataError;
use crate::tensor_data::{TensorData, checked_size};

/// The most elements that [`read_idx`] accepts in one file: 1 GiB.
const MAX_IDX_BYTES: usize = 1 << 30;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UNSIGNED_BYTES: u8 = 0x08;

/// Reads an IDX file of unsigned bytes, gzipped or not, whatever its name.
///
/// # Errors
///
/// If the file cannot be read, is in another format, holds more or fewer elements than its header
/// says, or claims more than 1 GiB.
pub fn read_idx(path: impl AsRef<Path>) -> Result<TensorData<u8>, DataError> {
    let path = path.as_ref();
    let read = || {
        let mut file = BufReader::new(File::open(path)?);
        match file.fill_buf()?.starts_with(&GZIP_MAGIC) {
            true => parse(&mut MultiGzDecoder::new(file)),
            false => parse(&mut file),
        }
    };
    read().map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => DataError::new(path, "the file is cut short"),
        _ => DataError::new(path, error),
    })
}

fn parse(reader: &mut dyn Read) -> io::Result<TensorData<u8>> {
    let refuse = |reason: String| Err(io::Error::other(reason));
    let mut word = || {
        let mut bytes = [0; 4];
        reader.read_exact(&mut bytes).map(|()| bytes)
    };
    let rank = match word()? {
        [0, 0, UNSIGNED_BYTES, rank] => rank,
        [0, 0, kind @ 0x09..=0x0e, _] => {
            return refuse(format!(
                "its elements are of IDX type {kind:#04x}, not unsigned bytes"
            ));
        }
        start => return refuse(format!("it is not an IDX file: it begins {start:02x?}")),
    };
    let sizes = (0..rank).map(|_| Ok(u32::from_be_bytes(word()?) as usize));
    let shape = sizes.collect::<io::Result<Vec<_>>>()?;
    let size = checked_size(&shape).map_err(io::Error::other)?;
    if size > MAX_IDX_BYTES {
        return refuse(format!(
            "its header claims {shape:?}, over the limit of 1 GiB"
        ));
    }
    // Memory grows with what is really there, not with what the header claims.
    let mut elements = Vec::new();
    reader.take(size as u64 + 1).read_to_end(&mut elements)?;
    match elements.len() {
        found if found < size => refuse(format!(
            "the file is cut short: its shape {shape:?} needs {size} bytes, and it has {found}"
        )),
        found if found > size => refuse(format!("it holds more than its shape {shape:?} needs")),
        _ => TensorData::new(elements, shape).map_err(io::Error::other),
    }
}
