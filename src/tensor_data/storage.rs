//! The flat list behind an array.

use std::ops::{Deref, DerefMut, Range};

/// Elements, in an allocation that may be on loan from a backend's cache.
pub(crate) struct Storage<T> {
    allocation: Vec<T>,
    used: Range<usize>,
    give_back: Option<fn(Vec<T>)>,
}

impl<T> Storage<T> {
    /// The `used` part of `allocation`, which goes to `give_back` once nothing reads it.
    pub fn on_loan(allocation: Vec<T>, used: Range<usize>, give_back: fn(Vec<T>)) -> Self {
        let give_back = Some(give_back);
        Self {
            allocation,
            used,
            give_back,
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
        if let Some(give_back) = self.give_back {
            give_back(std::mem::take(&mut self.allocation));
        }
    }
}
