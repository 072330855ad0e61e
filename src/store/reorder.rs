//! Doing numbered jobs on several threads, and taking their results in order on another.
//!
//! The order is what makes a sum, or an epoch, the same on any number of threads. Job `j` has slot
//! `j % slots`, and begins only once the slot's last result is taken. So a slow taker holds the
//! workers back, and memory stays bounded.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Room for the results of the jobs that are under way, which are of type `T` or fail with `E`.
pub(crate) struct ReorderBuffer<T, E> {
    slots: Vec<(Mutex<Turn<T, E>>, Condvar)>,
    closed: AtomicBool,
}

/// What a slot holds.
struct Turn<T, E> {
    job: usize,
    result: T,
    /// How the job ended, if it has.
    outcome: Option<thread::Result<Result<(), E>>>,
}

impl<T: Default, E> ReorderBuffer<T, E> {
    pub fn new(slots: usize) -> Self {
        let turn = |job| Turn {
            job,
            result: T::default(),
            outcome: None,
        };
        Self {
            slots: (0..slots)
                .map(|job| (turn(job).into(), Condvar::new()))
                .collect(),
            closed: false.into(),
        }
    }

    /// Does `jobs`, which ascend, until one fails or the buffer is closed. Each worker calls this.
    ///
    /// `work` overwrites a result, which may be an earlier job's.
    pub fn serve(
        &self,
        jobs: impl Iterator<Item = usize>,
        mut work: impl FnMut(usize, &mut T) -> Result<(), E>,
    ) {
        let closed = || self.closed.load(Ordering::Relaxed);
        for job in jobs {
            let (mut turn, changed) = self.wait(job, |turn| turn.job == job || closed());
            if closed() {
                return;
            }
            let outcome = catch_unwind(AssertUnwindSafe(|| work(job, &mut turn.result)));
            let failed = !matches!(outcome, Ok(Ok(())));
            turn.outcome = Some(outcome);
            drop(turn);
            changed.notify_all();
            if failed {
                return;
            }
        }
    }

    /// Waits for the result of `job`, and gives it to `consume`. The job's panic is raised here.
    ///
    /// Jobs are taken in order from 0, and none after one that fails.
    pub fn take<R>(
        &self,
        job: usize,
        consume: impl FnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        let (mut turn, changed) = self.wait(job, |turn| turn.outcome.is_some());
        let outcome = turn.outcome.take().expect("the job has ended");
        outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        let taken = consume(&mut turn.result)?;
        turn.job += self.slots.len();
        drop(turn);
        changed.notify_all();
        Ok(taken)
    }

    /// Lets no more jobs begin, and waits for those that have.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        for (turn, changed) in &self.slots {
            // A worker that has not seen the flag holds this lock, or is already waiting.
            drop(turn.lock());
            changed.notify_all();
        }
    }

    fn wait(
        &self,
        job: usize,
        until: impl Fn(&Turn<T, E>) -> bool,
    ) -> (MutexGuard<'_, Turn<T, E>>, &Condvar) {
        let (turn, changed) = &self.slots[job % self.slots.len()];
        let mut turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        while !until(&turn) {
            turn = changed.wait(turn).unwrap_or_else(PoisonError::into_inner);
        }
        (turn, changed)
    }
}
