//! Counting what is asked of the GPU.

use std::cell::RefCell;
use std::rc::Rc;

use crate::scoped::{self, Setting};

/// What one thread asked of the GPU, in one call of [`count`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// How many times a kernel ran.
    pub dispatches: u64,
    /// The bytes of the buffers that those kernels were given, in all.
    pub kernel_bytes: u64,
    /// How many batches of kernels were handed to the driver.
    pub submissions: u64,
    /// How many kernels had to be compiled.
    pub compilations: u64,
    /// How many buffers had to be made, for want of one to use again.
    pub allocations: u64,
    /// How many tensors were sent to the GPU.
    pub uploads: u64,
    /// Their bytes in all.
    pub uploaded_bytes: u64,
    /// How many tensors were read back. Each waits for all the work before it.
    pub downloads: u64,
    /// Their bytes in all.
    pub downloaded_bytes: u64,
}

thread_local! {
    /// One for each call of `count` that is running.
    static RUNNING: Setting<Vec<Rc<RefCell<Counts>>>> = const { Setting::new(None) };
}

/// Runs `work`, and counts what the calling thread asks of the GPU in it.
pub fn count<R>(work: impl FnOnce() -> R) -> (R, Counts) {
    let counts = Rc::default();
    let _running = scoped::push(&RUNNING, Rc::clone(&counts));
    (work(), counts.take())
}

pub(super) fn note(change: impl Fn(&mut Counts)) {
    for counts in scoped::get(&RUNNING).unwrap_or_default() {
        change(&mut counts.borrow_mut());
    }
}
