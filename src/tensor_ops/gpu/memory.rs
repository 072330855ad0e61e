//! Buffers on the GPU, used again and again, since making one takes longer than most kernels.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most buffers that wait to be used again. Their bytes never pass the most that were in use.
const MOST_WAITING: usize = 2048;

/// A buffer on loan from a [`Pool`]. It may be longer than the `bytes` that were asked for.
pub(super) struct Memory {
    pub buffer: wgpu::Buffer,
    pub bytes: u64,
    /// The number of the last batch of kernels that used it.
    pub last_batch: AtomicU64,
    pool: Pool,
}

#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<Shelves>>);

#[derive(Default)]
struct Shelves {
    waiting: VecDeque<(wgpu::Buffer, u64)>,
    idle: u64,
    in_use: u64,
    most_in_use: u64,
}

impl Pool {
    fn shelves(&self) -> MutexGuard<'_, Shelves> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A waiting buffer of `size`, which no batch from number `unused_from` on has used.
    pub fn find(&self, size: u64, unused_from: u64) -> Option<wgpu::Buffer> {
        let mut shelves = self.shelves();
        let suits = |(buffer, last_batch): &(wgpu::Buffer, u64)| {
            buffer.size() == size && *last_batch < unused_from
        };
        let place = shelves.waiting.iter().rposition(suits)?;
        shelves.idle -= size;
        Some(shelves.waiting.remove(place)?.0)
    }

    /// `buffer`, made to come back here when it is dropped.
    pub fn lend(&self, buffer: wgpu::Buffer, bytes: u64, batch: u64) -> Memory {
        let mut shelves = self.shelves();
        shelves.in_use += buffer.size();
        shelves.most_in_use = shelves.most_in_use.max(shelves.in_use);
        Memory {
            buffer,
            bytes,
            last_batch: batch.into(),
            pool: self.clone(),
        }
    }

    pub fn clear(&self) {
        let mut shelves = self.shelves();
        (shelves.waiting, shelves.idle) = Default::default();
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut shelves = self.pool.shelves();
        shelves.in_use -= self.buffer.size();
        shelves.idle += self.buffer.size();
        shelves
            .waiting
            .push_back((self.buffer.clone(), *self.last_batch.get_mut()));
        while (shelves.idle > shelves.most_in_use || shelves.waiting.len() > MOST_WAITING)
            && let Some((oldest, _)) = shelves.waiting.pop_front()
        {
            shelves.idle -= oldest.size();
        }
    }
}
