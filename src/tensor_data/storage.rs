//! The flat list behind an array.

use std::ops::{Deref, DerefMut, Range};
use std::panic::{RefUnwindSafe, UnwindSafe};

/// Takes back an allocation. Its bounds keep an array as free to share as a plain `Vec`.
type Lender<T> = Box<dyn FnOnce(Vec<T>) + Send + Sync + UnwindSafe + RefUnwindSafe>;

/// Elements, in an allocation that may be on loan from a backend's cache or from a loader.
pub(crate) struct Storage<T> {
    allocation: Vec<T>,
    used: Range<usize>,
    give_back: Option<Lender<T>>,
}

impl<T> Storage<T> {
    /// The `used` part of `allocation`, which goes to `give_back` once nothing reads it.
    pub fn on_loan(
        allocation: Vec<T>,
        used: Range<usize>,
        give_back: impl FnOnce(Vec<T>) + Send + Sync + UnwindSafe + RefUnwindSafe + 'static,
    ) -> Self {
        Self {
            allocation,
            used,
            give_back: Some(Box::new(give_back)),
        }
    }
}

impl<T> From<Vec<T>> for Storage<T> {
    fn from(allocation: Vec<T>) -> Self {
        Self {
            used: 0..allocation.len(),
            allocation,
            give_back: None,
        }
    }
}

impl<T> Deref for Storage<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.allocation[self.used.clone()]
    }
}

impl<T> DerefMut for Storage<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.allocation[self.used.clone()]
    }
}

impl<T> Drop for Storage<T> {
    fn drop(&mut self) {
        if let Some(give_back) = self.give_back.take() {
            give_back(std::mem::take(&mut self.allocation));
        }
    }
}
