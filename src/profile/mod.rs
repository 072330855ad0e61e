//! Finding out where the time goes.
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

mod report;

use std::cell::{Cell, RefCell};
use std::time::Instant;

use report::Call;
pub use report::{Report, Row};

thread_local! {
    static ON: Cell<bool> = const { Cell::new(false) };
    static BACKWARD_OF: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// One for each profile that is running, the outermost first.
    static REPORTS: RefCell<Vec<Report>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, and times every kernel that the calling thread asks for in it.
///
/// A kernel's time covers all the threads that share it. Views run no kernel, so they do not appear.
/// One profile may run inside another. Outside any, the cost is one test of a flag for each kernel.
pub fn profile<R>(work: impl FnOnce() -> R) -> (R, Report) {
    REPORTS.with_borrow_mut(|reports| reports.push(Report::begin()));
    let end = |was_on| {
        ON.set(was_on);
        REPORTS
            .with_borrow_mut(Vec::pop)
            .expect("it was pushed above")
    };
    let running = scopeguard::guard(ON.replace(true), |was_on| drop(end(was_on)));
    let result = work();
    (
        result,
        end(scopeguard::ScopeGuard::into_inner(running)).finish(),
    )
}

pub(crate) fn is_on() -> bool {
    ON.get()
}

/// Until the result is dropped, kernels are counted under the backward rule of `operation`.
pub(crate) fn backward_of(operation: &'static str) -> Option<impl Sized> {
    is_on().then(|| {
        scopeguard::guard(BACKWARD_OF.replace(Some(operation)), |before| {
            BACKWARD_OF.set(before)
        })
    })
}

/// Notes a kernel that ran from `start` to `end`, and read or wrote `bytes`.
pub(crate) fn record(kernel: &'static str, [start, end]: [Instant; 2], bytes: u64) {
    let call = Call {
        kernel,
        backward_of: BACKWARD_OF.get(),
        start,
        time: end - start,
        bytes,
    };
    REPORTS.with_borrow_mut(|reports| reports.iter_mut().for_each(|report| report.add(call)));
}
