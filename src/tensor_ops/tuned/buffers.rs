//! Memory for results, used again and again.
//!
//! A large allocation comes fresh from the system, which must find and clear a page at each first
//! touch. That takes several times as long as an addition. Training asks for the same sizes at every
//! step, so freed buffers wait here, and a thread gets the one that it freed last, which may still be
//! in its core's cache. Nothing clears it: a kernel overwrites all that it asks for.
//!
//! The buffers waiting and those in use together never pass one and a half times the most that was
//! ever in use at once, and those waiting never pass [`MOST_IDLE`] or [`MOST_BUFFERS`].

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::tensor_data::{Storage, TensorData};
use crate::tensor_ops::Array;

/// Below this many elements, the system's allocator is as quick.
const SMALLEST: usize = 2048;
/// 1 GiB, in elements.
const MOST_IDLE: usize = 1 << 28;
const MOST_BUFFERS: usize = 1024;
/// The elements in a line of a core's cache. A vector that straddles two lines takes two loads.
const LINE: usize = 16;

/// All its counts are of elements.
struct Cache {
    /// Each with the thread that freed it.
    waiting: VecDeque<(usize, Vec<f32>)>,
    idle: usize,
    in_use: usize,
    most_in_use: usize,
}

impl Cache {
    const EMPTY: Self = Self {
        waiting: VecDeque::new(),
        idle: 0,
        in_use: 0,
        most_in_use: 0,
    };

    fn take(&mut self, length: usize) -> Vec<f32> {
        self.in_use += length;
        self.most_in_use = self.most_in_use.max(self.in_use);
        let (me, fits) = (this_thread(), |buffer: &Vec<f32>| buffer.len() == length);
        let own = self
            .waiting
            .iter()
            .rposition(|(thread, buffer)| *thread == me && fits(buffer));
        let found = own.or_else(|| self.waiting.iter().position(|(_, buffer)| fits(buffer)));
        if let Some((_, buffer)) = found.and_then(|place| self.waiting.remove(place)) {
            self.idle -= length;
            return buffer;
        }
        self.trim();
        vec![0.0; length]
    }

    fn put(&mut self, buffer: Vec<f32>) {
        self.in_use -= buffer.len();
        self.idle += buffer.len();
        self.waiting.push_back((this_thread(), buffer));
        self.trim();
    }

    fn trim(&mut self) {
        let room = MOST_IDLE.min(self.most_in_use + self.most_in_use / 2 - self.in_use);
        while (self.idle > room || self.waiting.len() > MOST_BUFFERS)
            && let Some((_, oldest)) = self.waiting.pop_front()
        {
            self.idle -= oldest.len();
        }
    }
}

/// A number that no other running thread has. It can be had even while a thread is ending.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

fn cache() -> MutexGuard<'static, Cache> {
    static CACHE: Mutex<Cache> = Mutex::new(Cache::EMPTY);
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Room for `length` elements, which may hold anything.
pub fn take(length: usize) -> Storage<f32> {
    if length < SMALLEST {
        return vec![0.0; length].into();
    }
    // Rounding up, by at most an eighth, lets nearby sizes share buffers.
    let rounded = length.next_multiple_of(1 << (length.ilog2() - 3));
    let buffer = cache().take(rounded + LINE);
    let start = buffer
        .as_ptr()
        .align_offset(LINE * size_of::<f32>())
        .min(LINE);
    Storage::on_loan(buffer, start..start + length, |buffer| cache().put(buffer))
}

/// A new array of `shape`, every element of which `fill` writes.
pub fn array(shape: &[usize], fill: impl FnOnce(&mut [f32])) -> Array {
    let mut elements = take(shape.iter().product());
    fill(&mut elements);
    finish(elements, shape)
}

/// `elements`, which fill `shape` in row-major order, as an array.
pub fn finish(elements: Storage<f32>, shape: &[usize]) -> Array {
    Array::F32(TensorData::from_storage(elements, shape).expect("the caller checked the shape"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gets_back_its_own_buffer() {
        let mut cache = Cache::EMPTY;
        let (mine, theirs) = (cache.take(100), cache.take(100));
        let address = mine.as_ptr();
        cache.put(mine);
        std::thread::scope(|scope| drop(scope.spawn(|| cache.put(theirs))));
        let again = cache.take(100);
        assert_eq!(again.as_ptr(), address);
    }

    #[test]
    fn a_freed_buffer_is_used_again() {
        let mut cache = Cache::EMPTY;
        cache.in_use = 1;
        cache.most_in_use = 1;
        cache.put(vec![7.0]);
        assert_eq!(cache.take(1), [7.0]);
        assert_eq!(cache.take(1), [0.0]);
    }

    #[test]
    fn ever_new_sizes_do_not_pile_up() {
        let mut cache = Cache::EMPTY;
        for length in (1..1000).chain((1..1000).rev()) {
            let buffer = cache.take(length);
            cache.put(buffer);
            assert!(
                cache
                    .waiting
                    .iter()
                    .map(|(_, buffer)| buffer.len())
                    .sum::<usize>()
                    < 1500
            );
        }
    }

    #[test]
    fn a_peak_is_not_kept_past_the_limits() {
        // These pages are never touched, so they take no memory.
        for (count, length, kept) in [(3000, 1, MOST_BUFFERS), (6, MOST_IDLE / 4, 4)] {
            let mut cache = Cache::EMPTY;
            let buffers: Vec<_> = (0..count).map(|_| cache.take(length)).collect();
            buffers.into_iter().for_each(|buffer| cache.put(buffer));
            assert_eq!(cache.waiting.len(), kept);
        }
    }
}
