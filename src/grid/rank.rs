//! What a rank is given to work with, however it was started.

use rand::RngExt;

use super::GridError;
use crate::random::{manual_seed, with_generator};
use crate::scoped::set_aside;
use crate::tensor::{is_recording, with_recording};
use crate::tensor_ops::{Device, with_device};

/// Whether this process was started by an MPI launcher, such as `mpirun` or Slurm's `srun`.
pub fn under_mpi() -> bool {
    let marks = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"];
    marks.iter().any(|name| std::env::var_os(name).is_some())
}

/// A seed for each rank, drawn from this thread's generator.
pub(super) fn seeds(ranks: usize) -> Vec<u64> {
    with_generator(|generator| (0..ranks).map(|_| generator.random()).collect())
}

/// One rank's threads, and what it inherits from the thread that started the job.
pub(super) struct Workplace {
    pool: rayon::ThreadPool,
    device: Device,
    recording: bool,
    seed: u64,
}

impl Workplace {
    /// It has an equal share of the calling thread's pool, among `sharers` ranks.
    pub fn new(sharers: usize, seed: u64) -> Result<Self, GridError> {
        let threads = (rayon::current_num_threads() / sharers).max(1);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let refusal = |error| GridError::Invalid(format!("cannot start a rank's threads: {error}"));
        Ok(Self {
            pool: pool.map_err(refusal)?,
            device: Device::current(),
            recording: is_recording(),
            seed,
        })
    }

    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let settled = || {
            manual_seed(self.seed);
            with_device(self.device, || with_recording(self.recording, work))
        };
        set_aside(|| self.pool.install(settled))
    }
}
