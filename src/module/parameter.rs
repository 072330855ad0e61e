//! A value that training changes, and the identity that it keeps.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

/// Tells a parameter, or a node of a graph, from every other. A later id compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u64);

impl Id {
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What a [`Parameter`] can hold: a number, a scalar or a tensor.
pub trait ParameterValue: Clone {
    /// This value cut from its history, so that gradients stop at it and are filed under `id`.
    fn into_leaf(self, id: Id) -> Self;

    /// This value cut from its history, so that no parameter gets a gradient through it.
    fn into_constant(self) -> Self {
        self.into_leaf(Id::fresh())
    }

    /// Panics if `new` may not take this value's place in a parameter or a buffer. By default it may.
    fn check_replacement(&self, _new: &Self) {}
}

impl ParameterValue for f64 {
    fn into_leaf(self, _id: Id) -> Self {
        self
    }
}

/// A shared cell for a value that training changes.
///
/// A clone is the same parameter, not a copy. That is how an optimiser changes a model, and how
/// two layers tie a weight.
///
/// ```
/// # use matchstick::module::Parameter;
/// let weight = Parameter::new(1.0);
/// let tied = weight.clone();
/// tied.set(2.0);
/// assert_eq!(weight.value(), 2.0);
/// assert_eq!(weight.id(), tied.id());
/// ```
#[derive(Clone, Debug)]
pub struct Parameter<T> {
    id: Id,
    cell: Arc<RwLock<T>>,
    frozen: Arc<AtomicBool>,
}

impl<T: ParameterValue> Parameter<T> {
    /// A new parameter, distinct from all others, that starts at `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let id = Id::fresh();
        let cell = Arc::new(RwLock::new(value.into_leaf(id)));
        let frozen = Arc::default();
        Self { id, cell, frozen }
    }

    /// The identity that this parameter shares with its clones and keeps through updates.
    pub fn id(&self) -> Id {
        self.id
    }

    /// The current value.
    pub fn value(&self) -> T {
        let value = self.cell.read().unwrap_or_else(PoisonError::into_inner);
        match self.is_frozen() {
            true => value.clone().into_constant(),
            false => value.clone(),
        }
    }

    /// Stops training this parameter: what is computed from now on gives it no gradient.
    pub fn freeze(&self) {
        self.frozen.store(true, Ordering::Relaxed);
    }

    /// Undoes [`freeze`](Self::freeze).
    pub fn unfreeze(&self) {
        self.frozen.store(false, Ordering::Relaxed);
    }

    /// Whether this parameter is [frozen](Self::freeze).
    pub fn is_frozen(&self) -> bool {
        self.frozen.load(Ordering::Relaxed)
    }

    /// Replaces the value, for every clone. Any history of `value` is forgotten.
    ///
    /// # Panics
    ///
    /// If it is a tensor of another shape.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.value().check_replacement(&value);
        let leaf = value.into_leaf(self.id);
        *self.cell.write().unwrap_or_else(PoisonError::into_inner) = leaf;
    }
}
