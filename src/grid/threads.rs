//! Ranks as threads of one process.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use super::board::Board;
use super::communicator::{begin_all_reduce, begin_broadcast, check_rank, traffic};
use super::error::require;
use super::rank::{Workplace, seeds};
use super::{Communicator, GridError, RankError, ring_all_reduce};
use crate::tensor::Tensor;

const MOST_RANKS: usize = 256;
/// Waking a sleeping thread takes longer than most waits, so a rank first watches for half as long as
/// it has just worked, within these bounds.
const WATCH: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(5)];

/// Runs `work` as each of `ranks` ranks, on threads, and returns their results in order of rank.
///
/// The ranks divide the calling thread's rayon pool between them, with at least one thread each.
/// They inherit its device and its `no_grad`, and each has a random generator of its own, seeded
/// from the caller's.
///
/// ```
/// # use matchstick::{grid::on_threads, prelude::*};
/// let sums = on_threads(3, |world| {
///     let mine = Tensor::full((), world.rank() as f64);
///     Ok(world.all_reduce(&mine)?.item())
/// })?;
/// assert_eq!(sums, [3.0, 3.0, 3.0]);
/// # Ok::<(), matchstick::grid::GridError>(())
/// ```
///
/// # Errors
///
/// Unless there are 1 to 256 ranks; or if one fails, or they disagree or deadlock. The rest then stop
/// at their next call to the communicator.
///
/// # Panics
///
/// If a rank does, once the rest have stopped.
pub fn on_threads<T: Send>(
    ranks: usize,
    work: impl Fn(&dyn Communicator) -> Result<T, RankError> + Sync,
) -> Result<Vec<T>, GridError> {
    require!(
        (1..=MOST_RANKS).contains(&ranks),
        "a job on threads has from 1 to {MOST_RANKS} ranks, not {ranks}"
    );
    let workplaces = seeds(ranks).into_iter();
    let workplaces = workplaces.map(|seed| Workplace::new(ranks, seed));
    let workplaces = workplaces.collect::<Result<Vec<_>, _>>()?;
    let job = Job {
        ranks,
        board: Mutex::new(Board::new(ranks)),
        changed: Condvar::new(),
        changes: AtomicU64::new(0),
        spare_cores: thread::available_parallelism().is_ok_and(|cores| ranks <= cores.get()),
    };
    let mut endings: Vec<_> = thread::scope(|scope| {
        let (job, work) = (&job, &work);
        let start = |(rank, workplace): (usize, Workplace)| {
            scope.spawn(move || workplace.run(|| job.play(rank, work)))
        };
        let threads: Vec<_> = workplaces.into_iter().enumerate().map(start).collect();
        let endings = threads.into_iter().map(|thread| thread.join().flatten());
        endings.collect()
    });
    match job.lock().failure.take() {
        None => Ok(endings.into_iter().flatten().flatten().collect()),
        // Later panics may only be ranks that unwrapped the news of this failure.
        Some(failure) => match failure {
            GridError::Failed { rank, .. } if endings[rank].is_err() => {
                resume_unwind(endings.swap_remove(rank).err().expect("it panicked"))
            }
            failure => Err(failure),
        },
    }
}

struct Job {
    ranks: usize,
    board: Mutex<Board>,
    changed: Condvar,
    /// Counts changes to the board, so that it can be watched without the lock.
    changes: AtomicU64,
    spare_cores: bool,
}

impl Job {
    /// Runs one rank's work, and puts how it ended on the board.
    fn play<T>(
        &self,
        rank: usize,
        work: &impl Fn(&dyn Communicator) -> Result<T, RankError>,
    ) -> thread::Result<Option<T>> {
        let world = ThreadRank {
            job: self,
            rank,
            sent: Cell::new(0),
            working_since: Cell::new(Instant::now()),
        };
        let (ending, cause) = match catch_unwind(AssertUnwindSafe(|| work(&world))) {
            Ok(Ok(result)) => (Ok(Some(result)), None),
            Ok(Err(cause)) => (Ok(None), Some(cause)),
            Err(panic) => (Err(panic), Some("it panicked".into())),
        };
        self.change(|board| match cause {
            Some(cause) => board.fail(GridError::Failed { rank, cause }),
            None => board.end(rank),
        });
        ending
    }

    fn lock(&self) -> MutexGuard<'_, Board> {
        self.board.lock().expect("nothing panics at the board")
    }

    fn change(&self, edit: impl FnOnce(&mut Board)) {
        let mut board = self.lock();
        edit(&mut board);
        board.notice_deadlock();
        self.changes.fetch_add(1, Ordering::Relaxed);
        drop(board);
        self.changed.notify_all();
    }

    /// Waits until what `rank` posted is done, and returns any tensor that came for it.
    fn wait(&self, rank: usize, watch: Duration) -> Result<Option<Tensor>, GridError> {
        let began = Instant::now();
        let watching = || self.spare_cores && began.elapsed() < watch;
        let mut board = self.lock();
        while board.failure.is_none() && board.is_waiting(rank) {
            if watching() {
                let seen = self.changes.load(Ordering::Relaxed);
                drop(board);
                while self.changes.load(Ordering::Relaxed) == seen && watching() {
                    std::hint::spin_loop();
                }
                board = self.lock();
            } else {
                board = (self.changed.wait(board)).expect("nothing panics at the board");
            }
        }
        match board.failure {
            Some(_) => Err(GridError::Stopped),
            None => Ok(board.take_delivery(rank)),
        }
    }
}

struct ThreadRank<'a> {
    job: &'a Job,
    rank: usize,
    sent: Cell<u64>,
    working_since: Cell<Instant>,
}

impl ThreadRank<'_> {
    fn wait(&self) -> Result<Option<Tensor>, GridError> {
        let watch = (self.working_since.get().elapsed() / 2).clamp(WATCH[0], WATCH[1]);
        let delivery = self.job.wait(self.rank, watch);
        self.working_since.set(Instant::now());
        delivery
    }

    fn exchange(
        &self,
        outgoing: Option<(usize, &Tensor)>,
        from: Option<usize>,
    ) -> Result<Option<Tensor>, GridError> {
        if let Some(from) = from {
            check_rank(self, from)?;
        }
        if let Some((to, tensor)) = outgoing {
            check_rank(self, to)?;
            self.sent
                .update(|sent| sent + traffic(self.rank, to, tensor));
        }
        // A tensor never changes, so the receiver can share its storage.
        let outgoing = outgoing.map(|(to, tensor)| (to, tensor.detach()));
        self.job
            .change(|board| board.post(self.rank, outgoing, from));
        self.wait()
    }
}

impl Communicator for ThreadRank<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.job.ranks
    }

    fn send(&self, to: usize, tensor: &Tensor) -> Result<(), GridError> {
        self.exchange(Some((to, tensor)), None).map(drop)
    }

    fn receive(&self, from: usize) -> Result<Tensor, GridError> {
        Ok(self.exchange(None, Some(from))?.expect("it has come"))
    }

    fn send_receive(&self, to: usize, tensor: &Tensor, from: usize) -> Result<Tensor, GridError> {
        let received = self.exchange(Some((to, tensor)), Some(from))?;
        Ok(received.expect("it has come"))
    }

    fn agree(&self, step: &str) -> Result<(), GridError> {
        self.job.change(|board| board.propose(self.rank, step));
        self.wait().map(drop)
    }

    fn broadcast(&self, root: usize, tensor: &Tensor) -> Result<Tensor, GridError> {
        begin_broadcast(self, root)?;
        if self.rank != root {
            return self.receive(root);
        }
        for to in (0..self.ranks()).filter(|&to| to != root) {
            self.send(to, tensor)?;
        }
        Ok(tensor.detach())
    }

    fn all_reduce(&self, tensor: &Tensor) -> Result<Tensor, GridError> {
        begin_all_reduce(self, tensor)?;
        ring_all_reduce(self, &tensor.detach())
    }

    fn bytes_sent(&self) -> u64 {
        self.sent.get()
    }
}
