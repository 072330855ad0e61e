//! SIMD instructions, chosen when the program runs.
//!
//! A portable build may assume only the oldest instructions of its architecture. pulp compiles a
//! closure once for each newer set, and picks the widest that the CPU has. Inside one, the compiler
//! auto-vectorises plain loops over slices. That holds only for what is inlined into it,
//! which is why its callers say `#[inline(always)]` so often.

use std::sync::LazyLock;

use pulp::Arch;

/// The widest instructions that the CPU has, unless `MATCHSTICK_SIMD` says `avx2` or `none`.
pub static ARCH: LazyLock<Arch> =
    LazyLock::new(|| match std::env::var("MATCHSTICK_SIMD").as_deref() {
        Err(_) | Ok("") => Arch::new(),
        Ok("none") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        Ok(other) => panic!("cannot use MATCHSTICK_SIMD={other}: choose none, or avx2 on x86-64"),
    });

/// The f32 lanes in the widest SIMD register of any CPU.
pub const LANES: usize = 16;

/// Runs `work`, a closure marked `#[inline(always)]`, with the instructions of [`ARCH`].
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    ARCH.dispatch(work)
}

/// Combines `term(x, y)` of each pair by `merge`, for which `start` changes nothing.
///
/// One accumulator is a dependency chain: each step waits for the last. This keeps `N`, a power of
/// two, side by side. Their order is the same whatever the CPU's SIMD width.
#[inline(always)]
pub fn fold<const N: usize, T: Copy, A: Copy>(
    [xs, ys]: [&[T]; 2],
    start: A,
    term: impl Fn(T, T) -> A,
    merge: impl Fn(A, A) -> A,
) -> A {
    fold_pairs::<N, T, A>(
        [xs, ys],
        start,
        |total, x, y| merge(total, term(x, y)),
        &merge,
        |_| {},
    )
}

/// Like [`fold`], where `step` brings one pair into a result, and `look_ahead` sees each `N` of `xs`.
#[inline(always)]
pub fn fold_pairs<const N: usize, T: Copy, A: Copy>(
    [xs, ys]: [&[T]; 2],
    start: A,
    step: impl Fn(A, T, T) -> A,
    merge: impl Fn(A, A) -> A,
    look_ahead: impl Fn(&[T; N]),
) -> A {
    let ((xs, x_tail), (ys, y_tail)) = (xs.as_chunks::<N>(), ys.as_chunks::<N>());
    let mut result = start;
    if !xs.is_empty() {
        let mut partial = [start; N];
        for (xs, ys) in xs.iter().zip(ys) {
            look_ahead(xs);
            for lane in 0..N {
                partial[lane] = step(partial[lane], xs[lane], ys[lane]);
            }
        }
        // Left to see what follows, the compiler would keep the results in vectors of two.
        partial = std::hint::black_box(partial);
        for level in (0..N.ilog2()).rev() {
            for lane in 0..1 << level {
                partial[lane] = merge(partial[lane], partial[lane + (1 << level)]);
            }
        }
        result = partial[0];
    }
    for (&x, &y) in x_tail.iter().zip(y_tail) {
        result = step(result, x, y);
    }
    result
}

/// The sum of `term(x, y)` over each pair. A long one is added up in blocks, to stay accurate.
#[inline(always)]
pub fn sum_of_pairs(xs: &[f32], ys: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    const BLOCK: usize = 1024;
    let mut total = 0.0;
    for (xs, ys) in xs.chunks(BLOCK).zip(ys.chunks(BLOCK)) {
        total += f64::from(fold::<{ 2 * LANES }, _, _>([xs, ys], 0.0, &term, |a, b| {
            a + b
        }));
    }
    total as f32
}

/// The sum of `term(x)` over `xs`.
#[inline(always)]
pub fn sum_of(xs: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    sum_of_pairs(xs, xs, |x, _| term(x))
}
