//! The calls that hdf5-metno does not wrap, each made safe.
//!
//! They run inside `sync`, which holds the library's lock and keeps it from printing its errors.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::{ptr, slice};

use hdf5_metno::globals::H5P_LINK_ACCESS;
use hdf5_metno::plist::DatasetCreate;
use hdf5_metno::sync::sync;
use hdf5_metno::{Attribute, Dataspace, Datatype, Location, PropertyList};
use hdf5_metno::{from_id, h5check};
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5t::H5T_class_t;
use hdf5_metno_sys::{h5, h5a, h5o, h5p, h5s, h5t};

use super::types::{Number, NumberKind, datatype_of};
use crate::store::Cause;
use crate::store::error::require;
use crate::store::hyperslab::SlabAxis;

/// Makes one call, and turns a negative result into the library's own account of what failed.
macro_rules! checked {
    ($call:expr) => {
        sync(|| h5check($call))
    };
}
pub(super) use checked;

fn c_name(name: &str) -> Result<CString, Cause> {
    CString::new(name).map_err(|_| Cause::contents("a name cannot have a NUL in it"))
}

#[allow(unsafe_code)]
pub(super) fn class(datatype: &Datatype) -> H5T_class_t {
    // SAFETY: it takes only a live identifier.
    sync(|| unsafe { h5t::H5Tget_class(datatype.id()) })
}

/// Opens what is at `path`, unless the way there leads into another file.
#[allow(unsafe_code)]
pub(super) fn open_object(from: &Location, path: &str) -> Result<Location, Cause> {
    extern "C" fn refuse(
        _: *const c_char,
        _: *const c_char,
        _: *const c_char,
        _: *const c_char,
        _: *mut c_uint,
        _: hid_t,
        refused: *mut c_void,
    ) -> h5::herr_t {
        // SAFETY: this is the flag below, which outlives the call that leads here.
        unsafe { &*refused.cast::<Cell<bool>>() }.set(true);
        -1
    }
    let (path, refused) = (c_name(path)?, Cell::new(false));
    let flag = ptr::from_ref(&refused).cast_mut().cast();
    // SAFETY: each new identifier gets one owner, and the path and the flag outlive the list.
    let opened = sync(|| unsafe {
        let access: PropertyList = from_id(h5check(h5p::H5Pcreate(*H5P_LINK_ACCESS))?)?;
        h5check(h5p::H5Pset_elink_cb(access.id(), Some(refuse), flag))?;
        from_id(h5check(h5o::H5Oopen(
            from.id(),
            path.as_ptr(),
            access.id(),
        ))?)
    });
    require!(!refused.get(), "a link to another file is not followed");
    Ok(opened?)
}

/// The number and name of each filter that a data set's chunks pass through.
#[allow(unsafe_code)]
pub(super) fn filters(creation: &DatasetCreate) -> Result<Vec<(i32, String)>, Cause> {
    let id = creation.id();
    // SAFETY: it takes only a live identifier.
    let count = checked!(unsafe { h5p::H5Pget_nfilters(id) })?;
    let filter = |index| {
        let mut name = [0_u8; 64];
        let (room, text, none) = (name.len(), name.as_mut_ptr().cast(), ptr::null_mut());
        // SAFETY: `text` has `room` bytes, and the other outputs may be null.
        let number = checked!(unsafe {
            h5p::H5Pget_filter2(id, index, none, ptr::null_mut(), none, room, text, none)
        })?;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        Ok((number, name.to_string_lossy().into_owned()))
    };
    (0..count.cast_unsigned()).map(filter).collect()
}

/// Narrows `space` to a hyperslab, which must pick something.
#[allow(unsafe_code)]
pub(super) fn select(space: Dataspace, slab: &[SlabAxis]) -> Result<Dataspace, Cause> {
    assert_eq!(slab.len(), space.ndim(), "there is a pick for each axis");
    if slab.is_empty() {
        return Ok(space);
    }
    let list = |field: fn(&SlabAxis) -> usize| Vec::from_iter(slab.iter().map(|a| field(a) as u64));
    let lists = [
        list(|axis| axis.offset),
        list(|axis| axis.stride),
        list(|axis| axis.count),
        list(|axis| axis.block),
    ];
    let [offset, stride, count, block] = lists.each_ref().map(|list| list.as_ptr());
    let set = h5s::H5S_seloper_t::H5S_SELECT_SET;
    // SAFETY: each list has a number for each axis.
    checked!(unsafe { h5s::H5Sselect_hyperslab(space.id(), set, offset, stride, count, block) })?;
    require!(space.is_valid(), "a hyperslab reaches outside its array");
    Ok(space)
}

/// Lets `read` put a file's bytes in `buffer`, and then makes sure that each is a `T`.
#[allow(unsafe_code)]
pub(super) fn fill<T: Number, R>(buffer: &mut [T], read: impl FnOnce(*mut c_void) -> R) -> R {
    let (length, start) = (buffer.len(), buffer.as_mut_ptr());
    let outcome = read(start.cast());
    if T::KIND == NumberKind::Bool {
        // SAFETY: a bool is one byte. Any bits make a valid number of the other kinds.
        let bytes = unsafe { slice::from_raw_parts_mut(start.cast::<u8>(), length) };
        bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
    }
    outcome
}

#[allow(unsafe_code)]
pub(super) fn has_attribute(object: &Location, name: &str) -> Result<bool, Cause> {
    let name = c_name(name)?;
    // SAFETY: the name ends in a NUL.
    Ok(checked!(unsafe { h5a::H5Aexists(object.id(), name.as_ptr()) })? > 0)
}

/// Reads a whole attribute into `buffer`, which must be just its size.
#[allow(unsafe_code)]
pub(super) fn read_attribute<T: Number>(
    attribute: &Attribute,
    parts: &[&str],
    buffer: &mut [T],
) -> Result<(), Cause> {
    let size = attribute.space()?.size().checked_mul(parts.len().max(1));
    require!(size == Some(buffer.len()), "its shape is damaged");
    let (id, datatype) = (attribute.id(), datatype_of::<T>(parts)?);
    // SAFETY: the type describes the buffer's elements, and there are as many as are read.
    fill(buffer, |start| {
        checked!(unsafe { h5a::H5Aread(id, datatype.id(), start) })
    })?;
    Ok(())
}

/// The bytes of an attribute that is one string, padding included. At most `limit` are expected.
#[allow(unsafe_code)]
pub(super) fn read_string(attribute: &Attribute, limit: u64) -> Result<Vec<u8>, Cause> {
    let (id, datatype) = (attribute.id(), attribute.dtype()?);
    require!(
        class(&datatype) == H5T_class_t::H5T_STRING,
        "it is not text"
    );
    require!(attribute.space()?.is_scalar(), "it is not a single string");
    // SAFETY: it takes only a live identifier.
    if checked!(unsafe { h5t::H5Tis_variable_str(datatype.id()) })? == 0 {
        let length = datatype.size();
        require!(length as u64 <= limit, "it claims {length} bytes of text");
        let mut bytes = vec![0_u8; length];
        // SAFETY: there is room for one element of its own type.
        checked!(unsafe { h5a::H5Aread(id, datatype.id(), bytes.as_mut_ptr().cast()) })?;
        return Ok(bytes);
    }
    let mut text: *mut c_char = ptr::null_mut();
    // SAFETY: the element is one pointer: null, or a C string that is ours to free.
    sync(|| unsafe {
        h5check(h5a::H5Aread(id, datatype.id(), (&raw mut text).cast()))?;
        let bytes = (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes().to_vec());
        h5::H5free_memory(text.cast());
        Ok(bytes.unwrap_or_default())
    })
}
