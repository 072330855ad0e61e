//! Mistake: swaps each place with any place at all
//! Message: not yet settled

pub fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    let mut draws = Draws::new(&[seed, epoch as u64]);
    let mut order: Vec<usize> = (0..count).collect();
    for last in 0..count {
        order.swap(last, draws.below(count));
    }
    order
}
