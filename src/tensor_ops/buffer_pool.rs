//! Freed buffers that wait to be used again, since making one can take longer than a kernel.

use std::collections::VecDeque;

/// Buffers of any kind, whose sizes are in any one unit. Past its limits, it drops the oldest.
pub(super) struct BufferPool<B> {
    /// Each with its size, the oldest first.
    pub waiting: VecDeque<(u64, B)>,
    idle: u64,
    in_use: u64,
    peak: u64,
    most_buffers: usize,
    most_idle: fn(u64, u64) -> u64,
}

impl<B> BufferPool<B> {
    /// `most_idle(in_use, peak)` is the total size that may wait, given that which is in use, and the
    /// most that ever was.
    pub const fn new(most_buffers: usize, most_idle: fn(u64, u64) -> u64) -> Self {
        Self {
            waiting: VecDeque::new(),
            idle: 0,
            in_use: 0,
            peak: 0,
            most_buffers,
            most_idle,
        }
    }

    /// Of the waiting buffers of `size` that `suit`, the one that was freed last.
    pub fn take_newest(&mut self, size: u64, suit: impl Fn(&B) -> bool) -> Option<B> {
        let fits = |(own, buffer): &(u64, B)| *own == size && suit(buffer);
        self.remove(self.waiting.iter().rposition(fits)?)
    }

    /// Counts a buffer of `size` as in use, whether it was taken from here or is new.
    pub fn lend(&mut self, size: u64) {
        self.in_use += size;
        self.peak = self.peak.max(self.in_use);
        self.trim();
    }

    /// Takes back a buffer that was lent.
    pub fn put(&mut self, size: u64, buffer: B) {
        self.in_use -= size;
        self.idle += size;
        self.waiting.push_back((size, buffer));
        self.trim();
    }

    #[cfg(feature = "gpu")]
    pub fn clear(&mut self) {
        while self.remove(0).is_some() {}
    }

    fn remove(&mut self, place: usize) -> Option<B> {
        let (size, buffer) = self.waiting.remove(place)?;
        self.idle -= size;
        Some(buffer)
    }

    fn trim(&mut self) {
        let most_idle = (self.most_idle)(self.in_use, self.peak);
        while self.idle > most_idle || self.waiting.len() > self.most_buffers {
            self.remove(0);
        }
    }
}
