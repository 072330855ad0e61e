//! Telling the memory system what is coming. None of this changes a result.
//!
//! - A *prefetch* starts to load a cache line before it is needed.
//! - A plain store first loads the line that it changes. For a result too large to stay in the cache that
//!   is wasted, and a *non-temporal* store spares it.
//! - A *huge page* of 2 MiB takes one page fault and one TLB entry, where plain pages take 512.
//!
//! The first two are written only for x86-64, and the third for Linux. Elsewhere the same calls do the plain thing.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128i, _MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm_stream_si128};

use crate::tensor_ops::Element;

/// `index` may be past the end.
#[inline(always)]
#[allow(unused_variables)]
pub fn prefetch<T>(elements: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction, which is a hint, and harmless at any address.
    unsafe {
        _mm_prefetch(elements.as_ptr().wrapping_add(index).cast(), _MM_HINT_T0);
    }
}

/// Asks for huge pages under as much of `memory` as they can cover.
#[allow(unused_variables)]
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        use rustix::mm::{Advice, madvise};
        const HUGE_PAGE: usize = 2 << 20;
        let (bytes, start) = (size_of_val(memory), memory.as_mut_ptr().cast::<u8>());
        let skipped = start.align_offset(HUGE_PAGE);
        let covered = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if covered > 0 {
            // SAFETY: the range is inside `memory`, and this advice changes no contents.
            // A system with no huge pages refuses it, which does no harm.
            _ = unsafe { madvise(start.add(skipped).cast(), covered, Advice::LinuxHugepage) };
        }
    }
}

/// Whether `result` is better written by non-temporal stores.
pub fn is_outgrown_by<T>(result: &[T]) -> bool {
    let bytes = size_of_val(result);
    cfg!(target_arch = "x86_64")
        && bytes > 8 << 20
        && bytes > gemm_common::cache::CACHE_INFO[2].cache_bytes
}

/// Fills `out` from front to back. Each call of `fill` is told how much is done, and given room for more.
/// It fills some of that, and says how much.
pub fn write<T: Element>(
    out: &mut [T],
    is_non_temporal: bool,
    mut fill: impl FnMut(usize, &mut [T]) -> usize,
) {
    let mut scratch = vec![T::default(); usize::from(is_non_temporal) * 2048 / size_of::<T>()];
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction.
    scopeguard::defer!(if is_non_temporal {
        unsafe { _mm_sfence() }
    });
    let mut done = 0;
    while done < out.len() {
        let rest = &mut out[done..];
        let room = scratch.len().min(rest.len());
        let count = fill(
            done,
            if is_non_temporal {
                &mut scratch[..room]
            } else {
                rest
            },
        );
        if is_non_temporal {
            // SAFETY: nothing touches these elements again before the fence above.
            unsafe { stream(&scratch[..count], &mut rest[..count]) };
        }
        done += count;
    }
}

/// Copies `from` to `to`, which must not be touched again before a fence.
unsafe fn stream<T: Element>(from: &[T], to: &mut [T]) {
    assert_eq!(from.len(), to.len());
    #[cfg(target_arch = "x86_64")]
    // SAFETY: an element has no padding, and is copied whole. The slices are equally long.
    unsafe {
        let (head, vectors, tail) = to.align_to_mut::<__m128i>();
        let source = from[head.len()..].as_ptr().cast::<__m128i>();
        for (i, vector) in vectors.iter_mut().enumerate() {
            _mm_stream_si128(vector, source.add(i).read_unaligned());
        }
        head.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        tail.iter_mut()
            .rev()
            .zip(from.iter().rev())
            .for_each(|(to, from)| *to = *from);
    }
    #[cfg(not(target_arch = "x86_64"))]
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writes_each_element_once<T: Element>() {
        let number = |i: usize| T::from_integer(1 + i as i64 % 200);
        for (skipped, most) in (0..17).zip([1, 3, 16, 37, 5000].into_iter().cycle()) {
            let mut all = vec![T::default(); 3000];
            write(&mut all[skipped..2990], true, |done, room| {
                let count = room.len().min(most);
                (0..count).for_each(|i| room[i] = number(skipped + done + i));
                count
            });
            let expected = |i| {
                if (skipped..2990).contains(&i) {
                    number(i)
                } else {
                    T::default()
                }
            };
            assert!(all.into_iter().eq((0..3000).map(expected)));
        }
    }

    #[test]
    fn non_temporal_stores_at_any_alignment() {
        writes_each_element_once::<u8>();
        writes_each_element_once::<f32>();
        writes_each_element_once::<i64>();
    }
}
