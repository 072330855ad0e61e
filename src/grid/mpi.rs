//! Ranks as processes, started by an MPI launcher.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use mpi::collective::SystemOperation;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator as _, CommunicatorCollectives, Destination, Root, Source};
use mpi::{Rank, Threading};

use super::communicator::{begin_all_reduce, begin_broadcast, check_rank, disagreement, traffic};
use super::error::require;
use super::rank::{Workplace, seeds};
use super::{Communicator, GridError, RankError};
use crate::tensor::Tensor;
use crate::tensor_ops::{DType, with_type};

/// MPI counts a message's elements in 32 bits, so a tensor travels in pieces of at most this many.
const PIECE: usize = 1 << 24;

/// Runs `work` as this process's rank of an MPI job. Without a launcher, it is the only rank.
///
/// Ranks that may run on the same cores divide them. As with [`on_threads`](super::on_threads), each
/// inherits the caller's device, and has a random generator of its own, seeded from the caller's.
///
/// If `work` fails or panics, or the ranks disagree, this prints the cause and ends every process of
/// the job, since the others may be waiting. MPI does not notice a deadlock: look for one on threads.
///
/// # Errors
///
/// If MPI has been started in this process before. It can start only once.
pub fn on_mpi<T: Send>(
    work: impl FnOnce(&dyn Communicator) -> Result<T, RankError> + Send,
) -> Result<T, GridError> {
    // The rank works on a thread of its pool, while this one waits.
    let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized) else {
        return Err(GridError::Invalid(
            "MPI can start only once in a process".into(),
        ));
    };
    require!(
        threading >= Threading::Serialized,
        "this MPI was built without support for threads"
    );
    let world = universe.world();
    let (rank, sharers) = (world.rank() as usize, sharers(&world));
    let ending = catch_unwind(AssertUnwindSafe(|| {
        let seed = seeds(world.size() as usize)[rank];
        Workplace::new(sharers, seed)?.run(|| {
            let world = MpiRank {
                world: SimpleCommunicator::world(),
                sent: Cell::new(0),
            };
            let result = work(&world)?;
            world.agree("end the job")?;
            Ok(result)
        })
    }));
    let cause: RankError = match ending {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(cause)) => cause,
        Err(_) => "it panicked".into(),
    };
    // Often every rank has the same error. Then rank 0 ends the job before the rest repeat it.
    if rank > 0 {
        std::thread::sleep(Duration::from_secs(1));
    }
    eprintln!("error: {}", GridError::Failed { rank, cause });
    world.abort(1)
}

/// How many ranks on this host may use the same cores as this one, itself included.
fn sharers(world: &SimpleCommunicator) -> usize {
    // A launcher may pin ranks to cores. Only Linux says so, and elsewhere all are taken to share.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let cores = status.lines().find(|line| line.starts_with("Cpus_allowed"));
    let (host, mine) = (world.split_shared(0), hash(cores));
    let mut all = vec![0_u64; host.size() as usize];
    host.all_gather_into(&mine, &mut all[..]);
    all.iter().filter(|&&cores| cores == mine).count()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What goes ahead of a tensor's elements: its type and shape.
fn header(tensor: &Tensor) -> Vec<u8> {
    serde_json::to_vec(&(tensor.dtype(), tensor.shape())).expect("these can be JSON")
}

fn read_header(header: &[u8]) -> (DType, Vec<usize>) {
    serde_json::from_slice(header).expect("every rank runs the same version of matchstick")
}

struct MpiRank {
    world: SimpleCommunicator,
    sent: Cell<u64>,
}

impl MpiRank {
    /// Starts to send `tensor`, does `meanwhile`, and waits until the sending is done.
    fn sending<R>(
        &self,
        to: usize,
        tensor: &Tensor,
        meanwhile: impl FnOnce() -> Result<R, GridError>,
    ) -> Result<R, GridError> {
        check_rank(self, to)?;
        self.sent
            .update(|sent| sent + traffic(self.rank(), to, tensor));
        let (to, header) = (self.world.process_at_rank(to as Rank), header(tensor));
        with_type!(tensor.dtype(), T => {
            let data = tensor.detach().contiguous().to_data::<T>();
            let elements = data.as_slice().expect("it is contiguous");
            mpi::request::scope(|scope| {
                let _header = WaitGuard::from(to.immediate_send(scope, &header[..]));
                let start = |piece| WaitGuard::from(to.immediate_send(scope, piece));
                let _pieces: Vec<_> = elements.chunks(PIECE).map(start).collect();
                meanwhile()
            })
        })
    }

    /// The `bytes` of the rank `root`, however many they are.
    fn broadcast_bytes(&self, root: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let (root, mut length) = (self.world.process_at_rank(root as Rank), bytes.len() as u64);
        root.broadcast_into(&mut length);
        bytes.resize(length as usize, 0);
        for piece in bytes.chunks_mut(PIECE) {
            root.broadcast_into(piece);
        }
        bytes
    }
}

impl Communicator for MpiRank {
    fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    fn ranks(&self) -> usize {
        self.world.size() as usize
    }

    fn send(&self, to: usize, tensor: &Tensor) -> Result<(), GridError> {
        self.sending(to, tensor, || Ok(()))
    }

    fn receive(&self, from: usize) -> Result<Tensor, GridError> {
        check_rank(self, from)?;
        let from = self.world.process_at_rank(from as Rank);
        let (dtype, shape) = read_header(&from.receive_vec().0);
        Ok(with_type!(dtype, T => {
            let mut elements = vec![T::default(); shape.iter().product()];
            for piece in elements.chunks_mut(PIECE) {
                from.receive_into(piece);
            }
            Tensor::from_vec(elements, shape)
        }))
    }

    fn send_receive(&self, to: usize, tensor: &Tensor, from: usize) -> Result<Tensor, GridError> {
        check_rank(self, from)?;
        self.sending(to, tensor, || self.receive(from))
    }

    fn agree(&self, step: &str) -> Result<(), GridError> {
        // The greatest of the hashes and of their complements tell whether all are the same.
        let (mine, mut greatest) = ([hash(step), !hash(step)], [0_u64; 2]);
        self.world
            .all_reduce_into(&mine[..], &mut greatest[..], SystemOperation::max());
        if greatest[0] == !greatest[1] {
            return Ok(());
        }
        let step_of = |rank| String::from_utf8(self.broadcast_bytes(rank, step.into()));
        let steps = (0..self.ranks()).map(|rank| step_of(rank).expect("it was sent as text"));
        Err(disagreement(&steps.collect::<Vec<_>>()))
    }

    fn broadcast(&self, root: usize, tensor: &Tensor) -> Result<Tensor, GridError> {
        begin_broadcast(self, root)?;
        let (dtype, shape) = read_header(&self.broadcast_bytes(root, header(tensor)));
        Ok(with_type!(dtype, T => {
            let mut elements = match self.rank() == root {
                true => tensor.to_vec::<T>(),
                false => vec![T::default(); shape.iter().product()],
            };
            for piece in elements.chunks_mut(PIECE) {
                self.world.process_at_rank(root as Rank).broadcast_into(piece);
            }
            Tensor::from_vec(elements, shape)
        }))
    }

    fn all_reduce(&self, tensor: &Tensor) -> Result<Tensor, GridError> {
        begin_all_reduce(self, tensor)?;
        let sum = with_type!(tensor.dtype(), T => {
            let data = tensor.detach().contiguous().to_data::<T>();
            let mine = data.as_slice().expect("it is contiguous");
            let mut sums = vec![T::default(); mine.len()];
            for (mine, sums) in mine.chunks(PIECE).zip(sums.chunks_mut(PIECE)) {
                self.world.all_reduce_into(mine, sums, SystemOperation::sum());
            }
            Tensor::from_vec(sums, tensor.shape())
        });
        Ok(sum.to_device(tensor.device()))
    }

    fn bytes_sent(&self) -> u64 {
        self.sent.get()
    }
}
