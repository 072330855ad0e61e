//! A value that belongs to a model, but that no gradient changes.

use std::sync::{Arc, PoisonError, RwLock};

use super::ParameterValue;

/// A shared cell for state that is saved with a model and not trained, such as a running mean.
///
/// A clone is the same buffer, not a copy.
#[derive(Clone, Debug)]
pub struct Buffer<T>(Arc<RwLock<T>>);

impl<T: ParameterValue> Buffer<T> {
    /// A new buffer that starts at `value`.
    pub fn new(value: T) -> Self {
        Self(Arc::new(RwLock::new(value.into_constant())))
    }

    /// The current value.
    pub fn value(&self) -> T {
        let value = self.0.read().unwrap_or_else(PoisonError::into_inner);
        value.clone()
    }

    /// Replaces the value, for every clone. Any history of `value` is forgotten.
    ///
    /// # Panics
    ///
    /// If it is a tensor of another shape.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.value().check_replacement(&value);
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = value.into_constant();
    }

    /// What this buffer has in common with its clones, and with no other that is alive.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}
