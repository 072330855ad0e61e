//! Moving a selection to or from a view: through a hyperslab if there is one, and else by a copy.

use hdf5_metno::Dataspace;

use super::dataset::{Dataset, Selection};
use super::ffi;
use super::route::Route;
use super::types::Number;
use crate::store::Cause;
use crate::store::elements::filled;
use crate::store::error::require;
use crate::store::hyperslab::memory_slab;
use crate::tensor_data::TensorData;
use crate::tensor_ops::Runs;

/// What it took to move some elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// HDF5 could not work on the view's own storage, so a dense array stood in for it.
    pub copied: bool,
    /// The file holds another type of the same class. A change of byte order does not count.
    pub converted: bool,
}

pub(super) fn zeros<T: Number>(shape: &[usize]) -> Result<TensorData<T>, Cause> {
    let elements = filled(shape, T::default()).map_err(Cause::contents)?;
    TensorData::new(elements, shape).map_err(Cause::contents)
}

/// Gives `view` the elements of `dense`, in its own storage if it may change that.
fn assign<T: Number>(view: &mut TensorData<T>, dense: TensorData<T>) {
    let layout = view.layout().clone();
    let Some(storage) = view.storage_mut() else {
        *view = dense;
        return;
    };
    let runs = Runs::new(
        dense.shape(),
        [dense.strides(), layout.strides()],
        [0, layout.offset()],
    );
    runs.each_element(|[from, to]| storage[to] = dense.storage()[from]);
}

impl Selection {
    pub fn require_shape(&self, given: &[usize]) -> Result<(), Cause> {
        let shape = &self.shape;
        require!(
            shape == given,
            "the elements in the file have shape {shape:?}, but those in memory {given:?}"
        );
        Ok(())
    }

    /// A dense array of its shape. HDF5 is fastest when the two sides' shapes are the same.
    fn dense_space(&self) -> Result<Dataspace, Cause> {
        Ok(Dataspace::try_new(&self.shape[..self.axes.len()])?)
    }

    /// `view` as HDF5 sees it, from its first element, if it can see it.
    fn space_of<T: Number>(&self, view: &TensorData<T>) -> Result<Option<Dataspace>, Cause> {
        if view.is_contiguous() {
            return self.dense_space().map(Some);
        }
        let (shape, _) = view.shape().split_at(self.axes.len());
        let (strides, inner) = view.strides().split_at(self.axes.len());
        // A complex compound is one element to HDF5, so steps must be counted in whole pairs.
        let width = self.parts.len().max(1);
        let whole = |(&size, stride): (&usize, &usize)| size == 1 || stride % width == 0;
        if width > 1 && (inner != [1] || !shape.iter().zip(strides).all(whole)) {
            return Ok(None);
        }
        let strides = Vec::from_iter(strides.iter().map(|stride| stride / width));
        memory_slab(shape, &strides)
            .map(|slab| ffi::select(Dataspace::try_new(slab.parent)?, &slab.axes))
            .transpose()
    }
}

impl Dataset {
    /// Calls `transfer` with the way between `selection` and `memory`.
    fn along(
        &self,
        selection: &Selection,
        memory: &Dataspace,
        transfer: impl FnOnce(Route) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        transfer(Route {
            memory,
            file: &ffi::select(self.handle.space()?, &selection.axes)?,
            parts: &selection.parts,
        })
    }

    /// Writes `view`, which has the selection's shape, and says whether that took a copy.
    pub fn write_from<T: Number>(
        &self,
        selection: &Selection,
        view: &TensorData<T>,
    ) -> Result<bool, Cause> {
        if view.size() == 0 {
            return Ok(false);
        }
        let write = |memory: Dataspace, buffer: &[T]| {
            self.along(selection, &memory, |route| {
                route.write(&self.handle, buffer)
            })
        };
        if let Some(memory) = selection.space_of(view)? {
            write(memory, &view.storage()[view.offset()..])?;
            return Ok(false);
        }
        let copy = view.try_to_vec().map_err(Cause::contents)?;
        write(selection.dense_space()?, &copy)?;
        Ok(true)
    }

    /// Fills `view`, which has the selection's shape, and says whether that took a copy.
    pub fn read_into<T: Number>(
        &self,
        selection: &Selection,
        view: &mut TensorData<T>,
    ) -> Result<bool, Cause> {
        if view.size() == 0 {
            return Ok(false);
        }
        let offset = view.offset();
        if let Some(memory) = selection.space_of(view)?
            && let Some(storage) = view.storage_mut()
        {
            let buffer = &mut storage[offset..];
            self.along(selection, &memory, |route| route.read(&self.handle, buffer))?;
            return Ok(false);
        }
        let mut copy = zeros(&selection.shape)?;
        self.read_into(selection, &mut copy)?;
        assign(view, copy);
        Ok(true)
    }
}
