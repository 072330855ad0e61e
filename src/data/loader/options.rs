//! What a loader can be asked for.

use super::LoaderError;

const MOST_WORKERS: usize = 256;
pub(super) const MOST_PREFETCH: usize = 16;

/// Which samples go in which batch, and how many threads make the batches.
///
/// ```
/// # use matchstick::data::loader::LoaderOptions;
/// let options = LoaderOptions::new(128).shuffled().seed(7).drop_last().workers(2);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct LoaderOptions {
    pub(super) batch_size: usize,
    pub(super) shuffled: bool,
    pub(super) seed: u64,
    pub(super) drop_last: bool,
    pub(super) subset: Option<Vec<usize>>,
    pub(super) rank: usize,
    pub(super) ranks: usize,
    pub(super) workers: usize,
    pub(super) prefetch: usize,
}

impl LoaderOptions {
    /// Every sample, in order, in batches of `batch_size` of which the last may be short.
    pub fn new(batch_size: usize) -> Self {
        Self {
            batch_size,
            shuffled: false,
            seed: 0,
            drop_last: false,
            subset: None,
            rank: 0,
            ranks: 1,
            workers: 1,
            prefetch: 4,
        }
    }

    /// Gives each epoch a random order of its own.
    pub fn shuffled(mut self) -> Self {
        self.shuffled = true;
        self
    }

    /// With the epoch's number, decides the order and all that stages draw. It is 0 if not set.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Leaves out the last batch, if it is short.
    pub fn drop_last(mut self) -> Self {
        self.drop_last = true;
        self
    }

    /// Serves only these samples. One that is listed twice is served twice.
    pub fn subset(mut self, samples: impl IntoIterator<Item = usize>) -> Self {
        self.subset = Some(samples.into_iter().collect());
        self
    }

    /// Serves only part `rank`, counted from 0, of each batch cut into `ranks` parts.
    ///
    /// The parts differ by at most one row, and joined in order of rank they are the batch. So all
    /// ranks take the same number of steps, and a part has no rows if the batch has too few.
    pub fn shard(mut self, rank: usize, ranks: usize) -> Self {
        (self.rank, self.ranks) = (rank, ranks);
        self
    }

    /// How many threads make batches: up to 256, and 1 if not set. With 0, the caller's does.
    pub fn workers(mut self, workers: usize) -> Self {
        self.workers = workers;
        self
    }

    /// How many batches each worker may have waiting: from 1 to 16, and 4 if not set.
    pub fn prefetch(mut self, batches: usize) -> Self {
        self.prefetch = batches;
        self
    }

    /// Fails unless these options make sense for a data set of `samples` samples.
    pub(super) fn check(&self, samples: usize) -> Result<(), LoaderError> {
        let (rank, ranks, workers, prefetch) = (self.rank, self.ranks, self.workers, self.prefetch);
        let reason = if self.batch_size == 0 {
            "the batch size is 0".to_owned()
        } else if rank >= ranks {
            format!("there is no rank {rank} among {ranks} ranks, which count from 0")
        } else if workers > MOST_WORKERS {
            format!("{workers} workers are more than {MOST_WORKERS}")
        } else if !(1..=MOST_PREFETCH).contains(&prefetch) {
            format!("a prefetch of {prefetch} is not from 1 to {MOST_PREFETCH}")
        } else if let Some(stray) = self.subset.iter().flatten().find(|&&i| i >= samples) {
            format!("the subset has sample {stray}, and there are only {samples}")
        } else {
            return Ok(());
        };
        Err(LoaderError::Options(reason))
    }
}
