//! Mistake: seeds the thread's generator, and draws from that
//! Message: leave the thread's generator alone

pub fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    crate::random::manual_seed(seed << 32 | epoch as u64);
    crate::random::permutation(count)
}
