//! The two calls that move a data set's elements, made safe for any selection in memory.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use hdf5_metno::plist::DatasetTransfer;
use hdf5_metno::sync::sync;
use hdf5_metno::{Dataset, Dataspace, h5check};
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5t::{H5T_conv_except_t, H5T_conv_ret_t};
use hdf5_metno_sys::{h5, h5d, h5p, h5s};

use super::ffi::{checked, fill};
use super::types::{Number, NumberKind, datatype_of};
use crate::store::Cause;
use crate::store::error::require;

/// Which elements to move: a selection on each side, and the members of each element.
pub(super) struct Route<'a> {
    pub memory: &'a Dataspace,
    pub file: &'a Dataspace,
    pub parts: &'a [&'a str],
}

impl Route<'_> {
    /// How many numbers of the buffer the selection reaches over, which must be at most `room`.
    ///
    /// The C library is told no length, and the parent may be longer than the buffer.
    #[allow(unsafe_code)]
    fn reach(&self, room: usize) -> Result<usize, Cause> {
        let shape = self.memory.shape();
        let (mut first, mut last) = (vec![0; shape.len()], vec![0; shape.len()]);
        let (id, low, high) = (self.memory.id(), first.as_mut_ptr(), last.as_mut_ptr());
        if !shape.is_empty() {
            // SAFETY: each list has room for a number for each axis.
            checked!(unsafe { h5s::H5Sget_select_bounds(id, low, high) })?;
        }
        let position = (shape.iter().zip(last)).fold(0_usize, |position, (&size, index)| {
            position.saturating_mul(size).saturating_add(index as usize)
        });
        let reach = (position.saturating_add(1)).saturating_mul(self.parts.len().max(1));
        assert!(reach <= room, "the hyperslab runs past the view's storage");
        Ok(reach)
    }

    #[allow(unsafe_code)]
    pub fn write<T: Number>(&self, dataset: &Dataset, buffer: &[T]) -> Result<(), Cause> {
        self.reach(buffer.len())?;
        let datatype = datatype_of::<T>(self.parts)?;
        let (id, memory, file) = (dataset.id(), self.memory.id(), self.file.id());
        // SAFETY: the type describes the buffer's elements, and the selection stays inside it.
        without_clamping::<T>(|options| unsafe {
            h5d::H5Dwrite(
                id,
                datatype.id(),
                memory,
                file,
                options,
                buffer.as_ptr().cast(),
            )
        })
    }

    #[allow(unsafe_code)]
    pub fn read<T: Number>(&self, dataset: &Dataset, buffer: &mut [T]) -> Result<(), Cause> {
        let reach = self.reach(buffer.len())?;
        let datatype = datatype_of::<T>(self.parts)?;
        let (id, memory, file) = (dataset.id(), self.memory.id(), self.file.id());
        fill(&mut buffer[..reach], |start| {
            // SAFETY: as in `write`.
            without_clamping::<T>(|options| unsafe {
                h5d::H5Dread(id, datatype.id(), memory, file, options, start)
            })
        })
    }
}

/// Runs `transfer` with options under which an integer that does not fit is an error.
#[allow(unsafe_code)]
fn without_clamping<T: Number>(transfer: impl FnOnce(hid_t) -> h5::herr_t) -> Result<(), Cause> {
    extern "C" fn stop(
        _: H5T_conv_except_t,
        _: hid_t,
        _: hid_t,
        _: *mut c_void,
        _: *mut c_void,
        stopped: *mut c_void,
    ) -> H5T_conv_ret_t {
        // SAFETY: this is the flag below, which outlives the call that leads here.
        unsafe { &*stopped.cast::<Cell<bool>>() }.set(true);
        H5T_conv_ret_t::H5T_CONV_ABORT
    }
    let stopped = Cell::new(false);
    let options = DatasetTransfer::try_new()?;
    if let NumberKind::Signed(_) | NumberKind::Unsigned(_) = T::KIND {
        let flag = ptr::from_ref(&stopped).cast_mut().cast();
        // SAFETY: the flag outlives the list.
        checked!(unsafe { h5p::H5Pset_type_conv_cb(options.id(), Some(stop), flag) })?;
    }
    let outcome = checked!(transfer(options.id()));
    require!(!stopped.get(), "an integer does not fit in {}", T::KIND);
    Ok(outcome.map(drop)?)
}
