//! Reading data sets.

use hdf5_metno as h5;

use super::dataset::{Dataset, Selection, bytes_in, check_room};
use super::memory::zeros;
use super::types::NumberKind;
use super::{File, Number, Transfer};
use crate::store::error::require;
use crate::store::hyperslab::SlabAxis;
use crate::store::{Cause, StoreError};
use crate::tensor_data::TensorData;

impl File {
    /// The whole data set `name`.
    ///
    /// Floats may be read as any float, and integers as any integer that they fit in. The
    /// [`Transfer`] says whether they were converted.
    ///
    /// # Errors
    ///
    /// If there is no such data set, it holds another class of type, an integer does not fit, or
    /// it is damaged or past a limit.
    pub fn read<T: Number>(&self, name: &str) -> Result<(TensorData<T>, Transfer), StoreError> {
        self.on_object(name, || {
            Dataset::open(&self.root, name)?.read(&self.root, None)
        })
    }

    /// A hyperslab of the data set `name`. Each axis of the result has `count * block` elements.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), and unless `slab` has a pick that [fits](SlabAxis::fits) each
    /// axis of the data set's [shape](super::DatasetInfo::shape).
    pub fn read_slice<T: Number>(
        &self,
        name: &str,
        slab: &[SlabAxis],
    ) -> Result<(TensorData<T>, Transfer), StoreError> {
        self.on_object(name, || {
            Dataset::open(&self.root, name)?.read(&self.root, Some(slab))
        })
    }

    /// Reads the data set `name` into `view`, and leaves the rest of its storage as it is.
    ///
    /// As with [`TensorData::set`], no other array changes. So a view that shares its storage, or
    /// may overlap itself, gets a dense storage of its own.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), and if the shapes differ. Damage, or an integer that does not
    /// fit, may leave `view` partly filled.
    pub fn read_into<T: Number>(
        &self,
        name: &str,
        view: &mut TensorData<T>,
    ) -> Result<Transfer, StoreError> {
        self.on_object(name, || fill(&self.root, name, None, view))
    }

    /// Reads a hyperslab of the data set `name` into `view`.
    ///
    /// # Errors
    ///
    /// As for [`read_slice`](Self::read_slice) and [`read_into`](Self::read_into).
    pub fn read_slice_into<T: Number>(
        &self,
        name: &str,
        slab: &[SlabAxis],
        view: &mut TensorData<T>,
    ) -> Result<Transfer, StoreError> {
        self.on_object(name, || fill(&self.root, name, Some(slab), view))
    }
}

fn fill<T: Number>(
    file: &h5::File,
    name: &str,
    slab: Option<&[SlabAxis]>,
    view: &mut TensorData<T>,
) -> Result<Transfer, Cause> {
    let dataset = Dataset::open(file, name)?;
    let selection = dataset.select_to_read::<T>(file, slab)?;
    selection.require_shape(view.shape())?;
    dataset.check_chunks(file, &selection)?;
    dataset.fill(&selection, view)
}

impl Dataset {
    pub(super) fn read<T: Number>(
        &self,
        file: &h5::File,
        slab: Option<&[SlabAxis]>,
    ) -> Result<(TensorData<T>, Transfer), Cause> {
        let selection = self.select_to_read::<T>(file, slab)?;
        check_room(file, bytes_in(&selection.shape, size_of::<T>()))?;
        self.check_chunks(file, &selection)?;
        let mut data = zeros(&selection.shape)?;
        let transfer = self.fill(&selection, &mut data)?;
        Ok((data, transfer))
    }

    fn select_to_read<T: Number>(
        &self,
        file: &h5::File,
        slab: Option<&[SlabAxis]>,
    ) -> Result<Selection, Cause> {
        self.check(file)?;
        let (kind, wanted) = (self.stored.kind()?, T::KIND);
        require!(
            kind.class() == wanted.class(),
            "it holds {} ({kind}), which cannot be read as {wanted}",
            kind.class()
        );
        self.select(slab)
    }

    fn fill<T: Number>(
        &self,
        selection: &Selection,
        view: &mut TensorData<T>,
    ) -> Result<Transfer, Cause> {
        let (kind, copied) = (self.stored.kind()?, self.read_into(selection, view)?);
        // Where only the sign and the byte order differ, HDF5 swaps the bytes and checks nothing.
        if let (NumberKind::Signed(from), NumberKind::Unsigned(to))
        | (NumberKind::Unsigned(from), NumberKind::Signed(to)) = (kind, T::KIND)
            && from == to
        {
            let wrapped = match view.as_slice() {
                Some(elements) => elements.iter().any(|element| element.has_top_bit()),
                None => (view.indices()).any(|index| view.get(&index).is_ok_and(T::has_top_bit)),
            };
            require!(!wrapped, "an integer does not fit in {}", T::KIND);
        }
        let converted = kind != T::KIND;
        Ok(Transfer { copied, converted })
    }
}
