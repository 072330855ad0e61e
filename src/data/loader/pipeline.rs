//! Where a field's samples come from, and what is done to them.

use std::sync::Arc;

use super::stages::{Decode, Lookup};
use super::{Cast, Stage};
use crate::store::StoreError;
use crate::store::records::Records;
use crate::tensor::Tensor;
use crate::tensor_ops::DType;
use crate::tensor_ops::with_type;

/// The stages that make one field of a batch. The first is given each sample's number.
#[derive(Clone)]
#[must_use]
pub struct Pipeline {
    pub(super) samples: usize,
    pub(super) stages: Vec<Arc<dyn Stage>>,
}

impl Pipeline {
    /// Decodes the field called `name` of each record.
    ///
    /// # Errors
    ///
    /// If there is no such field, or its samples are not arrays of one shape.
    pub fn decode(records: &Records, name: &str) -> Result<Self, StoreError> {
        Ok(Self::begin(records.len(), Decode(records.decoder(name)?)))
    }

    /// Serves the slices of `tensor` along its first axis, with no history.
    ///
    /// It shares the tensor's storage, or copies it once if it is on a GPU or is not contiguous.
    ///
    /// # Panics
    ///
    /// If the tensor has no axes.
    #[track_caller]
    pub fn from_tensor(tensor: &Tensor) -> Self {
        let Some(&samples) = tensor.shape().first() else {
            panic!("cannot take samples from a tensor of shape []: it has no axes");
        };
        let dense = tensor.detach().contiguous();
        with_type!(dense.dtype(), T => Self::begin(samples, Lookup(dense.to_data::<T>())))
    }

    /// Serves each sample's own number, from `0..samples`, as an i64 of shape `[]`.
    ///
    /// A stage that follows can be a source of your own.
    pub fn numbers(samples: usize) -> Self {
        Self::begin(samples, Cast(DType::I64))
    }

    /// This pipeline, with `stage` added at its end.
    pub fn then(mut self, stage: impl Stage) -> Self {
        self.stages.push(Arc::new(stage));
        self
    }

    fn begin(samples: usize, source: impl Stage) -> Self {
        let stages = Vec::new();
        Self { samples, stages }.then(source)
    }
}
