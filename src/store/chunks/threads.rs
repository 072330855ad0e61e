//! The threads of one evaluation. Each takes whichever chunk is next.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::ChunkError;
use crate::store::reorder::ReorderBuffer;

/// One buffer is filled while another waits its turn.
pub(super) const BUFFERS_EACH: usize = 2;

/// Does jobs `0..count`, and gives `take` each one's number and result.
///
/// Each thread calls `start` once, for the function that does its jobs. That is handed a buffer
/// which may hold an earlier result. The first error in the jobs' order is returned, and a panic is
/// passed on.
pub(super) fn in_order<B: Default + Send, W: FnMut(usize, &mut B) -> Result<(), ChunkError>>(
    count: usize,
    threads: usize,
    start: impl Fn() -> Result<W, ChunkError> + Sync,
    mut take: impl FnMut(usize, &B) -> Result<(), ChunkError>,
) -> Result<(), ChunkError> {
    // Starting only with a job in hand means that a failure to start has a place in the order.
    let worker = || {
        let (start, mut work) = (&start, None);
        move |job, buffer: &mut B| match &mut work {
            None => work.insert(start()?)(job, buffer),
            Some(work) => work(job, buffer),
        }
    };
    if threads == 1 {
        let (mut work, mut buffer) = (worker(), B::default());
        return (0..count).try_for_each(|job| {
            work(job, &mut buffer)?;
            take(job, &buffer)
        });
    }
    let (results, next) = (
        ReorderBuffer::new(threads * BUFFERS_EACH),
        AtomicUsize::new(0),
    );
    let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&job| job < count);
    thread::scope(|scope| {
        // However this ends, the workers must stop.
        scopeguard::defer!(results.close());
        for _ in 0..threads {
            let serve = || results.serve(std::iter::from_fn(claim), worker());
            thread::Builder::new().spawn_scoped(scope, serve)?;
        }
        (0..count).try_for_each(|job| results.take(job, |buffer| take(job, buffer)))
    })
}
