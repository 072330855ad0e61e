//! Settings that hold for the length of a closure, such as `no_grad`, and stay with their own job.
//!
//! A thread-local alone is not enough. A rayon worker that waits for the rest of a kernel *steals*
//! work meanwhile, which may be another job of the user's. So a setting notes how many such waits
//! its thread was in when it was made, and cannot be seen from inside a later one.

use std::cell::{Cell, RefCell};
use std::thread::LocalKey;

/// What a `thread_local!` holds to be a setting. It starts as `Setting::new(None)`.
pub type Setting<T> = RefCell<Option<(usize, T)>>;

thread_local! {
    static WAITS: Cell<usize> = const { Cell::new(0) };
}

/// The value that the running job has given `setting`, if any.
pub fn get<T: Clone>(setting: &'static LocalKey<Setting<T>>) -> Option<T> {
    // A thread that is ending may have dropped it.
    let (waits, value) = setting.try_with(|it| it.borrow().clone()).ok()??;
    (waits == WAITS.get()).then_some(value)
}

/// Gives `setting` a value until the result is dropped.
#[must_use]
pub fn set<T>(setting: &'static LocalKey<Setting<T>>, value: T) -> impl Sized {
    scopeguard::guard(replace(setting, value), |before| setting.set(before))
}

/// Gives `setting` a value, and returns what it held, which the caller must put back.
pub fn replace<T>(setting: &'static LocalKey<Setting<T>>, value: T) -> Option<(usize, T)> {
    setting.replace(Some((WAITS.get(), value)))
}

/// Adds `item` to the list in `setting` until the result is dropped.
#[must_use]
pub fn push<T: Clone>(setting: &'static LocalKey<Setting<Vec<T>>>, item: T) -> impl Sized {
    let mut items = get(setting).unwrap_or_default();
    items.push(item);
    set(setting, items)
}

/// Runs `work`, which may wait for rayon, as if on a new thread: with no settings, and with a random
/// generator of its own.
pub fn set_aside<R>(work: impl FnOnce() -> R) -> R {
    WAITS.set(WAITS.get() + 1);
    scopeguard::defer!(WAITS.set(WAITS.get() - 1));
    crate::random::with_new_generator(work)
}
