//! Doing jobs on several threads, and taking their results in order on this one.
//!
//! The order is what makes a sum the same on any number of threads. A job is handed out only when a
//! buffer comes free, so a slow taker holds the workers back and memory stays bounded.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::{Mutex, mpsc};
use std::thread;

use super::ChunkError;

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
    if count == 0 {
        return Ok(());
    }
    if threads == 1 {
        let (mut work, mut buffer) = (start()?, B::default());
        return (0..count).try_for_each(|job| {
            work(job, &mut buffer)?;
            take(job, &buffer)
        });
    }
    let (orders, queue) = mpsc::channel();
    let queue = Mutex::new(queue);
    thread::scope(|scope| {
        // However this ends, the workers must see the queue close.
        let orders = orders;
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, || serve(&queue, &start));
        let workers: Vec<_> = (0..threads).map(spawn).collect::<Result<_, _>>()?;
        let outcome = hand_out(count, threads * BUFFERS_EACH, orders, take);
        for worker in workers {
            worker.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
        outcome
    })
}

struct Order<B> {
    job: usize,
    buffer: B,
    reply: mpsc::SyncSender<Result<B, ChunkError>>,
}

/// Keeps `window` jobs under way, and takes their results in order.
fn hand_out<B: Default>(
    count: usize,
    window: usize,
    orders: mpsc::Sender<Order<B>>,
    mut take: impl FnMut(usize, &B) -> Result<(), ChunkError>,
) -> Result<(), ChunkError> {
    let order = |job, buffer| {
        let (reply, answer) = mpsc::sync_channel(1);
        let sent = orders.send(Order { job, buffer, reply });
        sent.expect("the queue outlives its senders");
        (job, answer)
    };
    let first_jobs = (0..window.min(count)).map(|job| order(job, B::default()));
    let mut waiting: VecDeque<_> = first_jobs.collect();
    while let Some((job, answer)) = waiting.pop_front() {
        // No answer means that the worker panicked, which joining it will show.
        let Ok(buffer) = answer.recv() else { break };
        let buffer = buffer?;
        take(job, &buffer)?;
        if job + window < count {
            waiting.push_back(order(job + window, buffer));
        }
    }
    Ok(())
}

/// Does jobs from the queue, until it closes or one fails.
fn serve<B, W: FnMut(usize, &mut B) -> Result<(), ChunkError>>(
    queue: &Mutex<mpsc::Receiver<Order<B>>>,
    start: &impl Fn() -> Result<W, ChunkError>,
) {
    let next = || queue.lock().ok()?.recv().ok();
    let mut work = None;
    // Starting only with a job in hand means that a failure to start has someone to tell.
    let mut attempt = |job, mut buffer| {
        let work = match &mut work {
            Some(work) => work,
            None => work.insert(start()?),
        };
        work(job, &mut buffer).map(|()| buffer)
    };
    while let Some(Order { job, buffer, reply }) = next() {
        let result = attempt(job, buffer);
        let failed = result.is_err();
        if reply.send(result).is_err() || failed {
            return;
        }
    }
}
