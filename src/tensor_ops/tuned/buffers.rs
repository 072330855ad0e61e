//! A caching allocator: memory for results, used again and again.
//!
//! A large allocation comes fresh from the system, and the first touch of each page is a page
//! fault. That takes several times as long as an addition. Training asks for the same sizes at every
//! step, so freed buffers wait here, and a thread gets the one that it freed last, which may still be
//! in its core's cache. Nothing clears it: a kernel overwrites all that it asks for.
//!
//! The buffers waiting and those in use together never pass one and a half times the most that was
//! ever in use at once, and those waiting never pass [`MOST_IDLE`] or [`MOST_BUFFERS`].

use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::tensor_data::{Storage, TensorData};
use crate::tensor_ops::buffer_pool::BufferPool;
use crate::tensor_ops::{Array, Element};

/// Below this many bytes, the system's allocator is as quick.
const SMALLEST: usize = 8 << 10;
const MOST_IDLE: usize = 1 << 30;
const MOST_BUFFERS: usize = 1024;
/// The bytes in a cache line. A vector that straddles two lines takes two loads.
const LINE: usize = 64;

/// Each buffer is a `Vec` of some type, kept with the thread that freed it. Sizes are in bytes.
type HostPool = BufferPool<(usize, Box<dyn Any + Send>)>;

const EMPTY: HostPool = BufferPool::new(MOST_BUFFERS, |in_use, peak| {
    (peak + peak / 2 - in_use).min(MOST_IDLE as u64)
});

impl HostPool {
    fn take_vec<T: Element>(&mut self, length: usize) -> Vec<T> {
        let (me, size) = (this_thread(), (length * size_of::<T>()) as u64);
        let own = self.take_newest(size, |(thread, it)| *thread == me && it.is::<Vec<T>>());
        let found = own.or_else(|| self.take_newest(size, |(_, it)| it.is::<Vec<T>>()));
        self.lend(size);
        let found = found.and_then(|(_, buffer)| buffer.downcast().ok());
        found.map_or_else(|| fresh(length), |buffer| *buffer)
    }

    fn put_vec<T: Element>(&mut self, buffer: Vec<T>) {
        let size = size_of_val(&buffer[..]) as u64;
        self.put(size, (this_thread(), Box::new(buffer)));
    }
}

fn fresh<T: Element>(length: usize) -> Vec<T> {
    let mut buffer = vec![T::default(); length];
    super::cache::prefer_huge_pages(&mut buffer);
    buffer
}

/// A number that no other running thread has. It can be had even while a thread is ending.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

fn pool() -> MutexGuard<'static, HostPool> {
    static POOL: Mutex<HostPool> = Mutex::new(EMPTY);
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Room for `length` elements, which may hold anything.
pub fn take<T: Element>(length: usize) -> Storage<T> {
    if length < SMALLEST / size_of::<T>() {
        return vec![T::default(); length].into();
    }
    // Rounding up, by at most an eighth, lets nearby sizes share buffers.
    let rounded = length.next_multiple_of(1 << (length.ilog2() - 3));
    let line = LINE / size_of::<T>();
    let buffer = pool().take_vec::<T>(rounded + line);
    let start = buffer.as_ptr().align_offset(LINE).min(line);
    Storage::on_loan(buffer, start..start + length, |buffer| {
        pool().put_vec(buffer)
    })
}

/// A new array of `shape`, every element of which `fill` writes. If there are none it is not called.
pub fn data<T: Element>(shape: &[usize], fill: impl FnOnce(&mut [T])) -> TensorData<T> {
    let mut elements = take(shape.iter().product());
    if !elements.is_empty() {
        fill(&mut elements);
    }
    TensorData::from_storage(elements, shape).expect(CHECKED)
}

/// [`data`], for f32.
pub fn array(shape: &[usize], fill: impl FnOnce(&mut [f32])) -> Array {
    Array::F32(data(shape, fill))
}

/// `elements`, which fill `shape` in row-major order, as an array.
pub fn finish(elements: Storage<f32>, shape: &[usize]) -> Array {
    Array::F32(TensorData::from_storage(elements, shape).expect(CHECKED))
}

const CHECKED: &str = "the caller checked the shape";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gets_back_its_own_buffer() {
        let mut pool = EMPTY;
        let (mine, theirs) = (pool.take_vec::<u8>(100), pool.take_vec::<u8>(100));
        let address = mine.as_ptr();
        pool.put_vec(mine);
        std::thread::scope(|scope| drop(scope.spawn(|| pool.put_vec(theirs))));
        let again = pool.take_vec::<u8>(100);
        assert_eq!(again.as_ptr(), address);
    }

    #[test]
    fn a_freed_buffer_is_used_again() {
        let mut pool = EMPTY;
        let mut buffer = pool.take_vec::<u8>(1);
        buffer[0] = 7;
        pool.put_vec(buffer);
        assert_eq!(pool.take_vec::<u8>(1), [7]);
        assert_eq!(pool.take_vec::<u8>(1), [0]);
    }

    #[test]
    fn ever_new_sizes_do_not_pile_up() {
        let mut pool = EMPTY;
        for length in (1..1000).chain((1..1000).rev()) {
            let buffer = pool.take_vec::<u8>(length);
            pool.put_vec(buffer);
            assert!(pool.waiting.iter().map(|(size, _)| size).sum::<u64>() < 1500);
        }
    }

    #[test]
    fn a_peak_is_not_kept_past_the_limits() {
        // These pages are never touched, so they take no memory.
        for (count, length, kept) in [(3000, 1, MOST_BUFFERS), (6, MOST_IDLE / 4, 4)] {
            let mut pool = EMPTY;
            let buffers: Vec<_> = (0..count).map(|_| pool.take_vec::<u8>(length)).collect();
            buffers.into_iter().for_each(|buffer| pool.put_vec(buffer));
            assert_eq!(pool.waiting.len(), kept);
        }
    }
}
