//! A `.b2nd` file as one whole tensor, and as one of the formats of arrays.

use std::ops::Range;
use std::path::Path;

use super::array::{Array, Contents};
use super::frame::Frame;
use super::storage::Storage;
use crate::store::chunks::{ChunkError, whole};
use crate::store::error::on_file;
use crate::store::format::Format;
use crate::store::{ArrayInfo, Cause, StoreError};
use crate::tensor::Tensor;

/// The array in a `.b2nd` file, or in the folder of a sparse one. [`Array`] can read it in parts.
///
/// # Errors
///
/// If the file cannot be read, is damaged, is too large for memory, or holds a type that a tensor cannot.
pub fn load_b2nd(path: impl AsRef<Path>) -> Result<Tensor, StoreError> {
    let array = Array::open(&path)?;
    on_file(path, |_| array.slice(&whole(array.shape())))
}

/// Writes `tensor` as a `.b2nd` file, under the [current](super::Config::current) settings.
///
/// # Errors
///
/// If the file cannot be written or has a writer, the rank is above 16, or the settings do not suit
/// the type.
pub fn save_b2nd(path: impl AsRef<Path>, tensor: &Tensor) -> Result<(), StoreError> {
    on_file(path, |path| {
        match Array::from_tensor(tensor, &Storage::file(path)) {
            Ok(_) => Ok(()),
            Err(ChunkError::Store(error)) => Err(error.cause),
            Err(other) => Err(Cause::contents(other)),
        }
    })
}

/// An open file, which can be listed even if no tensor can hold its elements.
pub(in crate::store) struct B2ndFile {
    info: ArrayInfo,
    /// The array, or why it cannot be read.
    array: Result<Array, String>,
}

impl B2ndFile {
    /// Opens a file, or the folder of a sparse frame.
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let (frame, description) = Frame::open(path, false)?;
        let array = Array::new(description.clone(), Contents::Frame(frame), Some(path));
        let array = array.map_err(|cause| cause.to_string());
        let (shape, stored_type) = match &array {
            Ok(array) => (array.shape().to_vec(), array.layout.stored_type()),
            Err(_) => (description.shape, description.type_name),
        };
        let info = ArrayInfo {
            name: "array".to_owned(),
            shape,
            stored_type,
            unreadable: array.as_ref().err().cloned(),
        };
        Ok(Self { info, array })
    }
}

impl Format for B2ndFile {
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause> {
        Ok(vec![self.info.clone()])
    }

    fn read_region(&self, _: &str, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        self.array.as_ref().map_err(Cause::contents)?.slice(region)
    }
}
