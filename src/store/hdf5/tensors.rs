//! A whole file as tensors by name.

use std::ops::Range;
use std::path::Path;

use hdf5_metno as h5;

use super::dataset::{Dataset, bytes_in, check_room};
use super::links::{Leaf, walk};
use super::{File, Number, WriteOptions};
use crate::nn::StateDict;
use crate::store::elements::on_host;
use crate::store::error::{on_file, require};
use crate::store::format::Format;
use crate::store::hyperslab::SlabAxis;
use crate::store::{ArrayInfo, Cause, StoreError};
use crate::tensor::Tensor;
use crate::tensor_ops::{DType, Element};

/// Writes `tensors` as an HDF5 file, uncompressed. A `/` in a name makes groups.
///
/// # Errors
///
/// If the file cannot be written, one name is a group in another, or a name has a NUL or a part
/// that is empty or `.`.
pub fn save_hdf5(path: impl AsRef<Path>, tensors: &StateDict) -> Result<(), StoreError> {
    File::create(path, |file| {
        for (name, tensor) in tensors {
            file.on_object(name, || {
                // It would come back without it.
                require!(!name.starts_with('/'), "a name cannot begin with \"/\"");
                Ok(())
            })?;
            let plain = WriteOptions::new();
            match tensor.dtype() {
                DType::F32 => file.write(name, &tensor.to_data::<f32>(), plain),
                DType::F64 => file.write(name, &tensor.to_data::<f64>(), plain),
                DType::I64 => file.write(name, &tensor.to_data::<i64>(), plain),
                DType::U8 => file.write(name, &tensor.to_data::<u8>(), plain),
                DType::Bool => file.write(name, &tensor.to_data::<bool>(), plain),
            }?;
        }
        Ok(())
    })
}

/// Every data set of numbers in an HDF5 file, by its path with no leading `/`.
///
/// A complex one has a last axis of 2. Data sets of text and the like are left out, as are links
/// that lead nowhere or to another file.
///
/// # Errors
///
/// If the file, or any data set of numbers in it, cannot be read. Also if the tensors would take
/// more than both 1 GiB and 100 times the file's length.
pub fn load_hdf5(path: impl AsRef<Path>) -> Result<StateDict, StoreError> {
    let file = File::open(&path)?;
    on_file(path, |_| {
        let (mut names, mut bytes) = (Vec::new(), 0_u64);
        walk(&file.root, |name, leaf| {
            let needed = bytes_to_load(&file.root, leaf).map_err(|cause| cause.in_entry(&name))?;
            if let Some(needed) = needed {
                bytes = bytes.saturating_add(needed);
                names.push(name);
            }
            Ok(())
        })?;
        check_room(&file.root, bytes)?;
        let load = |name: String| Ok((name.clone(), file.tensor(&name, None)?));
        names.into_iter().map(load).collect()
    })
}

/// The size of the tensor that `leaf` would become, or `None` if it is not one of numbers.
fn bytes_to_load(file: &h5::File, leaf: Leaf) -> Result<Option<u64>, Cause> {
    let dataset = match leaf {
        Leaf::Dataset(handle) => Dataset::new(handle)?,
        Leaf::Link(_) => return Ok(None),
        Leaf::Damaged(cause) => return Err(cause),
    };
    let Some(dtype) = dataset.info.dtype else {
        return Ok(None);
    };
    dataset.check(file)?;
    let bytes = bytes_in(&dataset.info.shape, dtype.bytes());
    check_room(file, bytes)?;
    Ok(Some(bytes))
}

impl File {
    fn tensor(&self, name: &str, slab: Option<&[SlabAxis]>) -> Result<Tensor, Cause> {
        let tensor = Dataset::open(&self.root, name).and_then(|dataset| {
            let read = match dataset.stored.kind()?.dtype() {
                DType::F32 => tensor_of::<f32>,
                DType::F64 => tensor_of::<f64>,
                DType::I64 => tensor_of::<i64>,
                DType::U8 => tensor_of::<u8>,
                DType::Bool => tensor_of::<bool>,
            };
            read(&dataset, &self.root, slab)
        });
        tensor.map_err(|cause| cause.in_entry(name))
    }

    fn describe(&self, name: String, leaf: Leaf) -> ArrayInfo {
        let (stored_type, dataset) = match leaf {
            Leaf::Dataset(handle) => ("unknown", Dataset::new(handle)),
            Leaf::Damaged(cause) => ("unknown", Err(cause)),
            Leaf::Link(cause) => ("link", Err(cause)),
        };
        let (shape, stored_type, fault) = match dataset {
            Ok(dataset) => {
                let fault = dataset.check(&self.root).err();
                (dataset.info.shape, dataset.info.stored_type, fault)
            }
            Err(cause) => (Vec::new(), stored_type.to_owned(), Some(cause)),
        };
        ArrayInfo {
            name,
            shape,
            stored_type,
            unreadable: fault.map(|cause| cause.to_string()),
        }
    }

    /// Every data set, and every link that cannot be followed, by its path with no leading `/`.
    ///
    /// A data set with several names is listed under each. A group is entered only once, and
    /// never by a soft link.
    ///
    /// # Errors
    ///
    /// If a group is damaged. A data set that cannot be read is listed with the reason.
    pub fn list(&self) -> Result<Vec<ArrayInfo>, StoreError> {
        on_file(&self.path, |_| self.arrays())
    }
}

fn tensor_of<T: Element + Number>(
    dataset: &Dataset,
    file: &h5::File,
    slab: Option<&[SlabAxis]>,
) -> Result<Tensor, Cause> {
    let (data, _) = dataset.read::<T>(file, slab)?;
    Ok(on_host(data))
}

impl Format for File {
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause> {
        let mut arrays = Vec::new();
        walk(&self.root, |name, leaf| {
            arrays.push(self.describe(name, leaf));
            Ok(())
        })?;
        Ok(arrays)
    }

    fn read_region(&self, name: &str, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        let slab = Vec::from_iter(region.iter().cloned().map(SlabAxis::from));
        self.tensor(name, Some(&slab))
    }
}
