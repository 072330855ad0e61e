//! The random number generator. Each thread has its own, so parallel work cannot disturb a seed.

use std::cell::RefCell;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

thread_local! {
    // A named algorithm, because rand's default one may change between its releases.
    static GENERATOR: RefCell<Option<Xoshiro256PlusPlus>> = const { RefCell::new(None) };
}

/// Seeds the calling thread's generator, so that what it draws next can be repeated.
///
/// A thread that never calls this draws different numbers on each run.
///
/// ```
/// # use matchstick::random::{manual_seed, permutation};
/// manual_seed(7);
/// let first = permutation(10);
/// manual_seed(7);
/// assert_eq!(permutation(10), first);
/// ```
pub fn manual_seed(seed: u64) {
    GENERATOR.set(Some(Xoshiro256PlusPlus::seed_from_u64(seed)));
}

/// The numbers `0..count` in random order.
pub fn permutation(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    with_generator(|generator| order.shuffle(generator));
    order
}

pub(crate) fn with_generator<R>(draw: impl FnOnce(&mut Xoshiro256PlusPlus) -> R) -> R {
    GENERATOR.with_borrow_mut(|generator| draw(generator.get_or_insert_with(rand::make_rng)))
}

/// Runs `work` unseeded, and then gives this thread its generator back as it was.
#[cfg(feature = "tensors")]
pub(crate) fn with_new_generator<R>(work: impl FnOnce() -> R) -> R {
    let _restore = scopeguard::guard(GENERATOR.take(), |before| GENERATOR.set(before));
    work()
}

/// The four words that decide all that this thread's generator will draw.
#[cfg(feature = "tensors")]
pub(crate) fn generator_state() -> [u64; 4] {
    // Serialising a generator is the one way that rand offers to look inside it.
    let fields = with_generator(|generator| serde_json::json!(generator));
    serde_json::from_value(fields["s"].clone()).expect("xoshiro's state is four words")
}

/// Takes this thread's generator back to a [`generator_state`].
#[cfg(feature = "tensors")]
pub(crate) fn set_generator_state(words: [u64; 4]) {
    let seed = std::array::from_fn(|i| words[i / 8].to_le_bytes()[i % 8]);
    GENERATOR.set(Some(Xoshiro256PlusPlus::from_seed(seed)));
}
