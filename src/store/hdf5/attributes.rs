//! Small named values on a group or a data set.

use hdf5_metno::datatype::StringPadding;
use hdf5_metno::types::VarLenUnicode;
use hdf5_metno::{Attribute, H5Type, Location};

use super::dataset::{bytes_in, shape_of};
use super::memory::zeros;
use super::types::StoredType;
use super::{File, Number, ffi, links};
use crate::store::error::require;
use crate::store::{Cause, StoreError};
use crate::tensor_data::TensorData;

impl File {
    /// The names of the attributes of `object`, which is a group or a data set, in order.
    ///
    /// # Errors
    ///
    /// If there is no such object.
    pub fn attribute_names(&self, object: &str) -> Result<Vec<String>, StoreError> {
        self.on_object(object, || {
            let mut names = links::open(&self.root, object)?.attr_names()?;
            names.sort();
            Ok(names)
        })
    }

    /// Gives `object` the attribute `name`.
    ///
    /// # Errors
    ///
    /// If there is no such object, it has that attribute already, or the file cannot be written.
    pub fn write_attribute<T: Number>(
        &mut self,
        object: &str,
        name: &str,
        view: &TensorData<T>,
    ) -> Result<(), StoreError> {
        self.change(object, |root| {
            // An attribute is written whole, with no selection, so no hyperslab can help.
            let elements = view.try_to_vec().map_err(Cause::contents)?;
            write(&links::open(root, object)?, name, view.shape(), &elements)
                .map_err(|cause| in_attribute(cause, name))
        })
    }

    /// Gives `object` the attribute `name`, as a UTF-8 string of variable length.
    ///
    /// # Errors
    ///
    /// As for [`write_attribute`](Self::write_attribute), and if `text` has a NUL in it.
    pub fn write_text_attribute(
        &mut self,
        object: &str,
        name: &str,
        text: &str,
    ) -> Result<(), StoreError> {
        self.change(object, |root| {
            write_text(&links::open(root, object)?, name, text)
                .map_err(|cause| in_attribute(cause, name))
        })
    }

    /// The attribute `name` of `object`. A complex compound has a last axis of 2, which counts.
    ///
    /// # Errors
    ///
    /// Unless there is such an attribute, which holds exactly `T` and has `rank` axes.
    pub fn read_attribute<T: Number>(
        &self,
        object: &str,
        name: &str,
        rank: usize,
    ) -> Result<TensorData<T>, StoreError> {
        self.on_attribute(object, name, |attribute| {
            let stored = StoredType::of(&attribute.dtype()?)?;
            stored.require_exactly::<T>()?;
            let shape = shape_of(&attribute.space()?, stored);
            require!(
                shape.len() == rank,
                "it has shape {shape:?}, and so not rank {rank}"
            );
            let claimed = bytes_in(&shape, size_of::<T>());
            require!(
                claimed <= self.root.size(),
                "it claims {claimed} bytes of elements, which the file does not hold"
            );
            let mut data = zeros(&shape)?;
            if let Some(buffer @ [_, ..]) = data.storage_mut() {
                ffi::read_attribute(attribute, stored.parts(), buffer)?;
            }
            Ok(data)
        })
    }

    /// The attribute `name` of `object`: a string of fixed or variable length, less its padding.
    ///
    /// # Errors
    ///
    /// Unless there is such an attribute, which is a single string of ASCII or UTF-8.
    pub fn read_text_attribute(&self, object: &str, name: &str) -> Result<String, StoreError> {
        self.on_attribute(object, name, |attribute| {
            let mut bytes = ffi::read_string(attribute, self.root.size())?;
            let end = match attribute.dtype()?.string_padding()? {
                StringPadding::SpacePadded => bytes.trim_ascii_end().len(),
                _ => bytes.iter().take_while(|&&byte| byte != 0).count(),
            };
            bytes.truncate(end);
            String::from_utf8(bytes).map_err(|_| Cause::contents("it is not UTF-8"))
        })
    }

    fn on_attribute<T>(
        &self,
        object: &str,
        name: &str,
        work: impl FnOnce(&Attribute) -> Result<T, Cause>,
    ) -> Result<T, StoreError> {
        self.on_object(object, || {
            let object = links::open(&self.root, object)?;
            require!(
                ffi::has_attribute(&object, name)?,
                "it has no attribute {name:?}"
            );
            work(&object.attr(name)?).map_err(|cause| in_attribute(cause, name))
        })
    }
}

fn in_attribute(cause: Cause, name: &str) -> Cause {
    Cause::Contents(format!("attribute {name:?}: {cause}"))
}

pub(super) fn write_text(object: &Location, name: &str, text: &str) -> Result<(), Cause> {
    let text: VarLenUnicode =
        (text.parse()).map_err(|_| Cause::contents("text cannot have a NUL in it"))?;
    write(object, name, &[], &[text])
}

fn write<T: H5Type>(
    object: &Location,
    name: &str,
    shape: &[usize],
    elements: &[T],
) -> Result<(), Cause> {
    require!(!ffi::has_attribute(object, name)?, "it exists already");
    let attribute = object.new_attr::<T>().shape(shape).create(name)?;
    if let Err(error) = attribute.write_raw(elements) {
        drop(attribute);
        object.delete_attr(name)?;
        return Err(error.into());
    }
    Ok(())
}
