//! Finding out where the time and the arithmetic go.
//!
//! ```
//! use matchstick::prelude::*;
//! use matchstick::profile::profile;
//!
//! let x = Tensor::randn([64, 64]).requires_grad();
//! let (_grads, report) = profile(|| x.matmul(&x).exp().sum_all().backward());
//! println!("{report}");
//! assert!(report.rows().iter().any(|row| row.name == "matmul backward" && row.calls >= 2));
//! ```

mod counter;
mod report;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

pub use counter::FlopCounter;
pub(crate) use counter::{count, is_counting};
use report::{Call, Name};
pub use report::{Report, Row};

use crate::scoped::{self, Setting};

thread_local! {
    /// The operation that the user called, and whether its backward rule is what is running.
    static OPERATION: Setting<(&'static str, bool)> = const { Setting::new(None) };
    /// One for each profile that is running, the outermost first.
    static REPORTS: Setting<Vec<Rc<RefCell<Report>>>> = const { Setting::new(None) };
}

/// Runs `work`, and times every kernel that the calling thread asks for in it.
///
/// A kernel's time covers all the threads that share it. Views run no kernel, so they do not appear.
/// One profile may run inside another. Outside any, the cost is two tests of a flag for each kernel.
pub fn profile<R>(work: impl FnOnce() -> R) -> (R, Report) {
    let report = Rc::new(RefCell::new(Report::begin()));
    let running = scoped::push(&REPORTS, Rc::clone(&report));
    let result = work();
    drop(running);
    let report = Rc::into_inner(report).expect("the setting has let go of it");
    (result, report.into_inner().finish())
}

pub(crate) fn is_on() -> bool {
    scoped::get(&REPORTS).is_some()
}

/// Until the result is dropped, kernels are counted under `name`, unless it is part of another operation.
#[must_use]
#[inline(never)]
pub(crate) fn operation(name: &'static str) -> Named {
    Named::unless_inside(name, false)
}

/// Likewise, for the backward rule of the operation `name`.
pub(crate) fn backward_of(name: &'static str) -> Named {
    Named::unless_inside(name, true)
}

pub(crate) fn current_operation() -> Option<&'static str> {
    Some(scoped::get(&OPERATION)?.0)
}

/// Holds an operation's name in place. It keeps what was there before, if it set one.
pub(crate) struct Named(Option<Option<(usize, (&'static str, bool))>>);

impl Named {
    fn unless_inside(name: &'static str, is_backward: bool) -> Self {
        Self(
            current_operation()
                .is_none()
                .then(|| scoped::replace(&OPERATION, (name, is_backward))),
        )
    }
}

impl Drop for Named {
    #[inline(never)]
    fn drop(&mut self) {
        if let Some(before) = self.0 {
            OPERATION.set(before);
        }
    }
}

/// Notes a kernel that ran from `start` to `end`, read or wrote `bytes`, and did `flops`. If it found
/// only one of an operation's gradients, `part` says which.
pub(crate) fn record(
    kernel: &'static str,
    part: Option<&'static str>,
    [start, end]: [Instant; 2],
    bytes: u64,
    flops: u64,
) {
    let (operation, is_backward) = scoped::get(&OPERATION).unwrap_or((kernel, false));
    let call = Call {
        name: Name {
            operation,
            is_backward,
            part,
        },
        kernel,
        start,
        time: end - start,
        bytes,
        flops,
    };
    for report in scoped::get(&REPORTS).unwrap_or_default() {
        report.borrow_mut().add(call);
    }
}
