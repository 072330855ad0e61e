//! Which samples a rank is given at each step.

use std::ops::Range;

use super::{LoaderOptions, shuffled};

/// How an epoch's order is cut into batches, and each batch into a part for each rank.
#[derive(Clone, Copy)]
pub(super) struct Batching {
    samples: usize,
    batch_size: usize,
    rank: usize,
    ranks: usize,
}

impl Batching {
    /// The schedule for an order of `samples` samples.
    pub fn new(samples: usize, options: &LoaderOptions) -> Self {
        let dropped = match options.drop_last {
            true => samples % options.batch_size,
            false => 0,
        };
        Self {
            samples: samples - dropped,
            batch_size: options.batch_size,
            rank: options.rank,
            ranks: options.ranks,
        }
    }

    pub fn steps(self) -> usize {
        self.samples.div_ceil(self.batch_size)
    }

    /// The places in the order that make the batch of `step`. Past the end there are none.
    pub fn batch(self, step: usize) -> Range<usize> {
        let start = step.saturating_mul(self.batch_size).min(self.samples);
        start..start.saturating_add(self.batch_size).min(self.samples)
    }

    /// This rank's part of [`batch`](Self::batch). The first ranks take the rows that are left over.
    pub fn part(self, step: usize) -> Range<usize> {
        let batch = self.batch(step);
        let (each, over) = (batch.len() / self.ranks, batch.len() % self.ranks);
        let start = |rank: usize| batch.start + rank * each + rank.min(over);
        start(self.rank)..start(self.rank + 1)
    }
}

/// The samples that `epoch` goes through, in order, if the options choose `count` of them.
pub(super) fn order(count: usize, options: &LoaderOptions, epoch: usize) -> Vec<usize> {
    let mut order = match options.shuffled {
        true => shuffled(count, options.seed, epoch),
        false => (0..count).collect(),
    };
    if let Some(subset) = &options.subset {
        order.iter_mut().for_each(|place| *place = subset[*place]);
    }
    order
}
